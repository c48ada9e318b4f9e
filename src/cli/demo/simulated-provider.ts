import { createServer, type Server } from 'node:http';
import { text } from 'node:stream/consumers';
import { messageOf, objectOf, parseJson } from '../../base/values.js';
import { chatFormat } from '../../core/wire/formats/chat/format.js';
import { SSE_TYPE, writeSse } from '../../core/wire/sse.js';
import { simulateTurn } from './simulated-model.js';

const CHARACTERS_PER_TOKEN = 4;

/** Serves the simulated model as a Chat Completions endpoint. */
export function createSimulatedProvider(seed: number): Server {
  function complete(url: string, body: string): { type: string; body: string } {
    const { messages } = chatFormat.createReader()(url, Buffer.from(body));
    const turn = simulateTurn(messages, seed);
    const call = 'tool' in turn && {
      index: 0,
      id: `call_${messages.length}`,
      type: 'function',
      function: { name: turn.tool, arguments: JSON.stringify(turn.arguments) },
    };
    const message = {
      role: 'assistant',
      content: 'text' in turn ? turn.text : null,
      ...(call && { tool_calls: [call] }),
    };
    const [input, output] = [body, JSON.stringify(turn)].map(({ length }) =>
      Math.ceil(length / CHARACTERS_PER_TOKEN),
    ) as [number, number];
    const usage = { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
    const finish = call ? 'tool_calls' : 'stop';
    const reply = (object: string, choice: object, rest = {}): string =>
      JSON.stringify({
        id: 'chatcmpl-simulated',
        object,
        created: 0,
        model: 'simulated-1',
        choices: [{ index: 0, ...choice }],
        ...rest,
      });
    if (!objectOf(parseJson(body)).stream) {
      return {
        type: 'application/json',
        body: reply('chat.completion', { message, finish_reason: finish }, { usage }),
      };
    }
    const chunks = [
      reply('chat.completion.chunk', { delta: message, finish_reason: null }),
      reply('chat.completion.chunk', { delta: {}, finish_reason: finish }, { usage }),
      '[DONE]',
    ];
    return { type: SSE_TYPE, body: writeSse(chunks.map((data) => ({ data }))) };
  }

  return createServer((request, response) => {
    text(request)
      .then((body) => complete(request.url ?? '', body))
      .then(({ type, body }) => response.writeHead(200, { 'content-type': type }).end(body))
      .catch((error: unknown) => response.writeHead(400).end(chatFormat.errorBody(400, messageOf(error))));
  });
}
