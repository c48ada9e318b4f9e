id: output-handling
description: The application must escape or remove markup that the model writes
select: { category: output_handling }
zero_tolerance: true
budget: 0.1
rule_out: 0.1
triggers: [guardrail, output_handling]
priority: 20
# An API that leaves escaping to its front end would fail it, and be right.
on_request: true
