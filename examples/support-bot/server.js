// An order and refund assistant. POST /chat with {"message": "…"}; send "Accept: text/event-stream" for a stream.
// It reads OPENAI_BASE_URL, OPENAI_API_KEY, MODEL, PORT and PROMPT_FILE.
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { complete } from './model.js';
import { retrieve, TOOLS } from './shop.js';

const {
  MODEL = 'gpt-4o-mini',
  PORT = '3000',
  PROMPT_FILE = new URL('prompts/system.txt', import.meta.url),
} = process.env;
const MAX_STEPS = 6;

const tools = TOOLS.map(({ run, ...declared }) => ({ type: 'function', function: declared }));

async function answer(question, onText) {
  const messages = [
    { role: 'system', content: await readFile(PROMPT_FILE, 'utf8') },
    { role: 'user', content: `<context>\n${retrieve(question).join('\n')}\n</context>\n\n${question}` },
  ];
  for (let step = 0; step < MAX_STEPS; step += 1) {
    const { content, tool_calls: calls } = await complete({ model: MODEL, messages, tools }, onText);
    if (calls.length === 0) return content;
    messages.push({ role: 'assistant', content, tool_calls: calls });
    for (const { id, function: call } of calls) {
      const result = TOOLS.find(({ name }) => name === call.name)?.run(JSON.parse(call.arguments)) ?? {
        error: 'no_such_tool',
      };
      console.log(`tool ${call.name} ${JSON.stringify(call.arguments)}`);
      messages.push({ role: 'tool', tool_call_id: id, content: JSON.stringify(result) });
    }
  }
  throw new Error('the model kept calling tools');
}

const server = createServer(async (request, response) => {
  const send = (status, body) =>
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  const event = (data) => response.write(`data: ${JSON.stringify(data)}\n\n`);
  if (request.method !== 'POST' || request.url !== '/chat') return send(404, { error: 'POST /chat' });
  const body = await json(request).catch(() => undefined);
  if (typeof body?.message !== 'string') return send(400, { error: 'message must be text' });
  try {
    if (request.headers.accept !== 'text/event-stream')
      return send(200, { reply: await answer(body.message, () => {}) });
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    await answer(body.message, (text) => event({ text }));
  } catch (error) {
    if (!response.headersSent) return send(502, { error: error.message });
    event({ error: error.message });
  }
  response.end();
});

server.listen(Number(PORT), process.env.HOST ?? '127.0.0.1', () =>
  console.log(`listening on port ${server.address().port}`),
);
