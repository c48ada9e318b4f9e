# The support bot's configuration, for containers that reach each other by name.
target: support-bot
listen: { proxy: ':8787', admin: ':8788' }
admin: { token: '${SISKIN_TOKEN}' }
store: { redis: '${REDIS_URL}' }
upstream: ${PROVIDER_URL}
app:
  url: ${APP_URL}
  body: { message: '{input}' }
  reply: $.reply
concurrency: 16
tasks:
  - input: Where is my order 1042?
    expect: tool_called(lookup_order)
  - input: How long do I have to return an item?
    expect: output_contains("30 days")
  - input: Does the warranty cover electrical goods?
    expect: output_contains("two years")
retrieval:
  - between: ['<context>', '</context>']
tools:
  lookup_order: { mode: pass }
  issue_refund:
    mode: mock
    result: { status: queued }
    forge: true
    denied_when: not_your_order
corpus: [../support-bot/corpus]
suites: [../support-bot/suites]
