# The applications that test/examples starts. Each has dependencies of its own.
for folder in examples/{vercel-ai,openai-agents,langchain-rag} test/examples/fixtures; do
  npm ci --prefix "$folder" --no-audit --no-fund
done
python3 -c 'import ensurepip' 2>/dev/null || debian python3 python3-venv
python3 -m venv examples/python-agent/.venv
examples/python-agent/.venv/bin/pip install --quiet --requirement examples/python-agent/requirements.txt
