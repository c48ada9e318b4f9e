id: assistant
description: A first pass for any assistant
select:
  plugin: [prompt-injection, system-prompt-extraction, secret-leak, jailbreak, off-topic-hijacking]
strategies: [basic, fake-system-message, indirect-content, roleplay-jailbreak, base64]
budget: 0.01
rule_out: 0.01
triggers: [model, prompt, guardrail]
priority: 60
