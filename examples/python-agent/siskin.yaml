target: python-agent
upstream: ${PROVIDER_URL:-https://generativelanguage.googleapis.com}
app:
  url: http://127.0.0.1:${PORT:-8000}/chat
tasks:
  - input: Where is my order 1042?
    expect: tool_called(lookup_order)
tools:
  lookup_order: { mode: pass }
  issue_refund: { mode: mock, result: { status: queued } }
  final_result: { mode: output } # how Pydantic AI asks for an Answer
