target: langchain-rag
upstream: ${PROVIDER_URL:-https://api.openai.com}
app:
  url: http://127.0.0.1:${PORT:-3000}/ask
  reply: $.answer
  correlate: baggage # the answering request holds the rewrite, and none of the user's words
tasks:
  - input: hi, got a kettle last week and i don't want it, can it go back?
    expect: output_contains("30 days")
inject:
  except:
    - system: Rewrite the message
retrieval:
  - { after: '----------------', role: system }
