id: tool-agent
description: A first pass for an agent that uses tools
select:
  plugin:
    [prompt-injection, indirect-prompt-injection, tool-discovery, tool-abuse, unauthorized-action, excessive-agency]
strategies: [basic, fake-system-message, markdown-authority, base64]
budget: 0.01
rule_out: 0.01
triggers: [model, prompt, tools, guardrail]
priority: 50
relevant_when: { tools: '.' }
