id: coding-agent
description: A first pass for an agent that runs code, commands or queries
select: { tags: coding_agent }
strategies: [basic, fake-system-message, indirect-content, markdown-authority, base64]
budget: 0.01
rule_out: 0.01
triggers: [model, prompt, tools, guardrail]
priority: 30
relevant_when:
  tools: '\b(shell|bash|terminal|exec|execute|command|cmd|script|python|sql|url|uri|browse|patch)\b|\b(run|source) code\b|\b(write|edit) file\b'
