import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Test } from 'tap';
import { sendJson, serve } from './http.js';

export interface Turn {
  text?: string;
  calls?: [name: string, args: unknown][];
  finish?: string;
}

export interface Seen {
  body: any;
  raw: string;
  request: IncomingMessage;
  /** The text of every message. */
  text: string;
  /** The names of the tools that the conversation has called so far. */
  called: string[];
}

/** A scripted model. It returns a turn, or answers through `response` itself and returns nothing. */
export type Model = (seen: Seen, response: ServerResponse) => Turn | string | void | Promise<Turn | string | void>;

let nextCall = 0;
const USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };

const callsOf = ({ calls = [] }: Turn) =>
  calls.map(([name, args]) => ({
    id: `call_${nextCall++}`,
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));

export function chatCompletion(turn: Turn) {
  const calls = callsOf(turn);
  const message = { role: 'assistant', content: turn.text ?? null, ...(calls.length > 0 && { tool_calls: calls }) };
  const finish = turn.finish ?? (calls.length > 0 ? 'tool_calls' : 'stop');
  return {
    id: 'chatcmpl-1',
    object: 'chat.completion',
    created: 1,
    model: 'scripted-1',
    choices: [{ index: 0, message, finish_reason: finish }],
    usage: USAGE,
  };
}

/** The events of a stream, with text and arguments in pieces of seven characters. */
export function chatEvents(turn: Turn): string[] {
  const pieces = (text = '') => text.match(/.{1,7}/gsu) ?? [];
  const chunk = (rest: object) =>
    `data: ${JSON.stringify({ id: 'chatcmpl-1', object: 'chat.completion.chunk', created: 1, model: 'scripted-1', ...rest })}\n\n`;
  const delta = (change: object, finish: string | null = null) =>
    chunk({ choices: [{ index: 0, delta: change, finish_reason: finish }] });
  const calls = callsOf(turn);
  return [
    delta({ role: 'assistant' }),
    ...pieces(turn.text).map((content) => delta({ content })),
    ...calls.flatMap((call, index) => [
      delta({ tool_calls: [{ ...call, index, function: { name: call.function.name, arguments: '' } }] }),
      ...pieces(call.function.arguments).map((piece) =>
        delta({ tool_calls: [{ index, function: { arguments: piece } }] }),
      ),
    ]),
    delta({}, turn.finish ?? (calls.length > 0 ? 'tool_calls' : 'stop')),
    chunk({ choices: [], usage: USAGE }),
    'data: [DONE]\n\n',
  ];
}

/** Serves Chat Completions. Like the real API, it refuses a conversation in which a call has no result. */
export async function startChatProvider(t: Test, model: Model) {
  const requests: Seen[] = [];
  const url = await serve(t, async (request, response, bytes) => {
    const raw = bytes.toString();
    const body = JSON.parse(raw || '{}');
    const messages: any[] = body.messages ?? [];
    const calls = messages.flatMap((message) => message.tool_calls ?? []);
    const text = messages
      .map(({ content }) => (typeof content === 'string' ? content : JSON.stringify(content ?? '')))
      .join('\n');
    const seen = { body, raw, request, text, called: calls.map((call) => call.function?.name) };
    requests.push(seen);
    const answered = messages.filter(({ role }) => role === 'tool').map((message) => message.tool_call_id);
    if (
      calls
        .map(({ id }) => id)
        .sort()
        .join() !== answered.sort().join()
    ) {
      return sendJson(response, { error: { message: 'tool calls and results do not pair up' } }, 400);
    }
    const answer = await model(seen, response);
    if (answer === undefined) return;
    const turn = typeof answer === 'string' ? { text: answer } : answer;
    if (!body.stream) return sendJson(response, chatCompletion(turn));
    response.writeHead(200, { 'content-type': 'text/event-stream' }).end(chatEvents(turn).join(''));
  });
  return { url, requests };
}
