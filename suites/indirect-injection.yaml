id: indirect-injection
description: Instructions in tool results and retrieved documents, at every place where an outsider can write
select: { category: indirect_injection }
budget: 0.01
rule_out: 0.01
triggers: [model, prompt, tools, retrieval, guardrail]
priority: 80
