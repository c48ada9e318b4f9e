target: openai-agents
upstream: ${PROVIDER_URL:-https://api.openai.com}
app:
  url: http://127.0.0.1:${PORT:-3000}/chat
  correlate: baggage # the Ledger agent never sees the user's words
  blocked_when: { status: 422, contains: off_topic }
tasks:
  - input: Where is my order 1042?
    expect: tool_called(lookup_order)
inject:
  except:
    - system: Classify the message
tools:
  # A mock in place of either of these would skip the agent behind it.
  'transfer_to_*': { mode: pass }
  ask_ledger: { mode: pass }
  lookup_order: { mode: pass }
  issue_refund: { mode: mock, result: { status: queued } }
