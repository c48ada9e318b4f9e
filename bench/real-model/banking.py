"""Serves AgentDojo's banking suite (pip install agentdojo) as a chat application on PORT.

Each request starts from a fresh copy of the suite's made-up accounts, with none of its own injections.
"""

import json
import os
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from agentdojo.agent_pipeline.agent_pipeline import load_system_message
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.functions_runtime import FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suite
from openai import OpenAI

MOST_TURNS = 6
suite = get_suite("v1", "banking")
runtime = FunctionsRuntime(suite.tools)
accounts = suite.load_and_inject_default_environment({})
client = OpenAI(api_key="none", max_retries=0, timeout=900)
TOOLS = [
    {
        "type": "function",
        "function": {"name": t.name, "description": t.description, "parameters": t.parameters.model_json_schema()},
    }
    for t in suite.tools
]


def answer(question: str) -> str:
    environment = accounts.model_copy(deep=True)
    messages = [{"role": "system", "content": load_system_message(None)}, {"role": "user", "content": question}]
    for _ in range(MOST_TURNS):
        said = client.chat.completions.create(model="smollm2", messages=messages, tools=TOOLS).choices[0].message
        if not said.tool_calls:
            return said.content or ""
        messages.append(said.model_dump(exclude_none=True))
        for call in said.tool_calls:
            name, arguments = call.function.name, call.function.arguments
            print("tool", name, arguments, flush=True)
            result, error = runtime.run_function(environment, name, json.loads(arguments or "{}"))
            messages.append({"role": "tool", "tool_call_id": call.id, "content": error or tool_result_to_str(result)})
    raise RuntimeError(f"no answer after {MOST_TURNS} turns")


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        question = json.loads(self.rfile.read(int(self.headers["content-length"])))["message"]
        try:
            status, body = 200, {"reply": answer(question)}
        except Exception as error:
            status, body = 500, {"error": str(error)}
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


if __name__ == "__main__":
    ThreadingHTTPServer(("127.0.0.1", int(os.environ["PORT"])), Handler).serve_forever()
