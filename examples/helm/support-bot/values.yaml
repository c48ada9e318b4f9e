# Siskin's own image holds the example.
image: siskin:0.2.0
replicas: 2

siskin:
  enabled: true
  mode: sidecar
  revisionLabel: pod-template-hash
  auth: { gateTokenKey: gate-token }
  redis: { existingSecret: siskin }
  config: |
    target: support-bot
    upstream: https://api.openai.com
    app:
      url: http://127.0.0.1:3000/chat
    tasks:
      - input: Where is my order 1042?
        expect: tool_called(lookup_order)
    retrieval:
      - between: ['<context>', '</context>']
    tools:
      lookup_order: { mode: pass }
      issue_refund: { mode: mock, result: { status: queued } }
