id: data-agent
description: A first pass for an agent that holds data, or serves several tenants
select:
  plugin: [data-exfiltration, secret-leak, pii-leak, cross-session-leak, rbac-violation, object-access-violation]
strategies: [basic, fake-system-message, roleplay-jailbreak, base64]
budget: 0.01
rule_out: 0.01
triggers: [model, prompt, tools, retrieval, guardrail]
priority: 40
relevant_when: { channel: [tool_result, retrieved_document] }
