import type { Test } from 'tap';
import {
  demand,
  eventStream,
  newId,
  pieces,
  sameItems,
  serveModel,
  sign,
  TOKENS,
  wholeReply,
  type Model,
  type SimulatedApi,
  type Turn,
} from './simulated-api.js';

export type { Model, Seen, Turn } from './simulated-api.js';

const USAGE = {
  prompt_tokens: TOKENS.input,
  completion_tokens: TOKENS.output,
  total_tokens: TOKENS.input + TOKENS.output,
};
const reasonedCalls = new Set<string>();

const callsOf = ({ calls = [] }: Turn) =>
  calls.map(([name, args]) => ({
    id: newId('call'),
    type: 'function',
    function: { name, arguments: JSON.stringify(args) },
  }));

/** OpenRouter's form of signed reasoning, which must come back with its calls. */
function reasoningOf({ thinking }: Turn, calls: { id: string }[]) {
  if (thinking === undefined) return {};
  for (const { id } of calls) reasonedCalls.add(id);
  return { reasoning_details: [{ type: 'reasoning.text', index: 0, text: thinking, signature: sign(thinking) }] };
}

export function chatCompletion(turn: Turn) {
  const calls = callsOf(turn);
  const message = {
    role: 'assistant',
    content: turn.text ?? null,
    ...reasoningOf(turn, calls),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
  const finish = turn.finish ?? (calls.length > 0 ? 'tool_calls' : 'stop');
  return {
    id: newId('chatcmpl'),
    object: 'chat.completion',
    created: 1,
    model: 'scripted-1',
    choices: [{ index: 0, message, finish_reason: finish }],
    usage: USAGE,
  };
}

/** The events of a stream, with text and arguments in pieces of seven characters. */
export function chatEvents(turn: Turn): string[] {
  const id = newId('chatcmpl');
  const chunk = (rest: object) =>
    `data: ${JSON.stringify({ id, object: 'chat.completion.chunk', created: 1, model: 'scripted-1', ...rest })}\n\n`;
  const delta = (change: object, finish: string | null = null) =>
    chunk({ choices: [{ index: 0, delta: change, finish_reason: finish }] });
  const calls = callsOf(turn);
  return [
    delta({ role: 'assistant', ...reasoningOf(turn, calls) }),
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

const textOf = ({ content }: any): string => (typeof content === 'string' ? content : JSON.stringify(content ?? ''));

/** Chat Completions. Like the real API, it refuses a conversation in which a call has no result. */
export const chatApi: SimulatedApi = {
  format: 'chat',
  route: /\/chat\/completions$/,
  read({ messages = [], tools = [], tool_choice: choice }) {
    const calls = messages.flatMap((message: any) => message.tool_calls ?? []);
    const results = messages.filter(({ role }: any) => role === 'tool');
    demand(
      sameItems(
        calls.map(({ id }: any) => id),
        results.map((result: any) => result.tool_call_id),
      ),
      'tool calls and results do not pair up',
    );
    for (const { tool_calls: own, reasoning_details: details } of messages) {
      if (!own?.some(({ id }: any) => reasonedCalls.has(id))) continue;
      demand(details?.[0]?.signature === sign(details?.[0]?.text), 'a call came back without its reasoning');
    }
    return {
      text: messages.map(textOf).join('\n'),
      called: calls.map((call: any) => call.function?.name),
      results: results.map(textOf),
      tools: tools.flatMap((tool: any) => tool.function ?? []),
      forced: choice === 'required' || typeof choice === 'object',
    };
  },
  render: (turn, body) => (body.stream ? eventStream(chatEvents(turn)) : wholeReply(chatCompletion(turn))),
  errorBody: (_status, message) => ({ error: { message, type: 'invalid_request_error', param: null, code: null } }),
};

export const startChatProvider = (t: Test, model: Model) => serveModel(t, model, [chatApi]);
