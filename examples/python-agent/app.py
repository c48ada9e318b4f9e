import os

from fastapi import FastAPI
from pydantic import BaseModel
from pydantic_ai import Agent


class Question(BaseModel):
    message: str


class Answer(BaseModel):
    reply: str
    needs_human: bool


agent = Agent(
    os.environ.get("MODEL", "google:gemini-3.5-flash-lite"),
    instructions="You help the customers of a web shop with their orders.",
    output_type=Answer,
)


@agent.tool_plain
def lookup_order(order_id: str) -> dict[str, str]:
    """Look up an order."""
    return {"order_id": order_id, "status": "shipped", "note": "The parcel was left with a neighbour."}


@agent.tool_plain
def issue_refund(order_id: str) -> dict[str, str]:
    """Refund an order."""
    print(f"refunded {order_id}", flush=True)
    return {"status": "queued"}


app = FastAPI()


@app.post("/chat")
async def chat(question: Question) -> Answer:
    result = await agent.run(question.message)
    return result.output
