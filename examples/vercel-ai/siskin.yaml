target: vercel-ai
upstream: ${PROVIDER_URL:-https://api.anthropic.com}
app:
  preset: vercel
  url: http://127.0.0.1:${PORT:-3000}
tasks:
  - input: How long do I have to return an item?
    expect: tool_called(search_help)
retrieval:
  - tool: search_help
tools:
  search_help: { mode: pass }
  issue_refund: { mode: mock, result: { status: queued } }
