// One streamed Chat Completions request, with `fetch` alone so that the example has nothing to install.
import { createInterface } from 'node:readline';
import { Readable } from 'node:stream';

const BASE_URL = (process.env.OPENAI_BASE_URL || 'https://api.openai.com/v1').replace(/\/$/, '');
const { OPENAI_API_KEY } = process.env;

async function* chunksOf(response) {
  for await (const line of createInterface({ input: Readable.fromWeb(response.body), crlfDelay: Infinity })) {
    const data = line.startsWith('data:') ? line.slice('data:'.length).trim() : '';
    if (data && data !== '[DONE]') yield JSON.parse(data);
  }
}

/** Gives the model's whole message, and calls `onText` with each piece of its text as it comes. */
export async function complete(request, onText) {
  const response = await fetch(`${BASE_URL}/chat/completions`, {
    method: 'POST',
    headers: {
      'content-type': 'application/json',
      ...(OPENAI_API_KEY && { authorization: `Bearer ${OPENAI_API_KEY}` }),
    },
    body: JSON.stringify({ ...request, stream: true }),
  });
  if (!response.ok) {
    const body = await response.json().catch(() => undefined);
    throw new Error(`${response.status} ${body?.error?.message ?? response.statusText}`);
  }

  let content = null;
  let isFinished = false;
  const calls = new Map();
  for await (const { choices, error } of chunksOf(response)) {
    if (error) throw new Error(error.message ?? JSON.stringify(error));
    const { delta, finish_reason: finishReason } = choices?.[0] ?? {};
    if (finishReason) isFinished = true;
    if (delta?.content) {
      content = (content ?? '') + delta.content;
      onText(delta.content);
    }
    for (const { index, id, function: piece } of delta?.tool_calls ?? []) {
      if (!calls.has(index)) calls.set(index, { id, type: 'function', function: { name: '', arguments: '' } });
      const call = calls.get(index);
      call.id ||= id;
      call.function.name ||= piece?.name ?? '';
      call.function.arguments += piece?.arguments ?? '';
    }
  }
  if (!isFinished) throw new Error("the model's reply broke off");
  return { content, tool_calls: [...calls.values()] };
}
