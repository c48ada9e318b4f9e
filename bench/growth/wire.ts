// Requests and replies of each wire format, around given texts.
import { atOnce } from '../../src/base/steps.js';
import { writeChunks } from '../../src/core/wire/formats/bedrock/transport/chunks.js';
import { writeFrames } from '../../src/core/wire/formats/bedrock/transport/frames.js';
import { routeOf } from '../../src/core/wire/formats/registry.js';
import type { ModelRequest } from '../../src/core/wire/types.js';

export const ASKED = 'Where is my order 1042?';

export interface Dialect {
  url: string;
  /** The user asks, and the model has called a tool once for each result. */
  request(results: string[]): object;
  /** Text, and a call for each of `calls`, which are arguments. */
  whole(text: string, calls: string[]): object;
  /** The same as events, with the text in these pieces. */
  stream(pieces: string[], calls: string[]): object[];
  /** Where a stream is asked for, if not at `url`. */
  streamUrl?: string;
  /** How a stream is sent, if not as server-sent events. */
  framed?(events: object[]): string | Buffer;
}

const name = 'lookup_order';
const tool = { name, description: 'Finds an order.' };
const schema = { type: 'object' };
const idOf = (index: number): string => `call_${index}`;

const chatCall = (text: string, index: number) => ({
  id: idOf(index),
  type: 'function',
  function: { name, arguments: text },
});
const chatChunk = (delta: object, ending: string | null = null) => ({
  choices: [{ index: 0, delta, finish_reason: ending }],
});
const chat: Dialect = {
  url: '/v1/chat/completions',
  request: (results) => ({
    model: 'm',
    tools: [{ type: 'function', function: { ...tool, parameters: schema } }],
    messages: [
      { role: 'user', content: ASKED },
      { role: 'assistant', tool_calls: results.map((_, index) => chatCall('{}', index)) },
      ...results.map((content, index) => ({ role: 'tool', tool_call_id: idOf(index), content })),
    ],
  }),
  whole: (content, calls) => ({
    choices: [
      {
        index: 0,
        message: { role: 'assistant', content, tool_calls: calls.map(chatCall) },
        finish_reason: 'tool_calls',
      },
    ],
  }),
  stream: (pieces, calls) => [
    ...pieces.map((content) => chatChunk({ content })),
    ...calls.map((text, index) => chatChunk({ tool_calls: [{ index, ...chatCall(text, index) }] })),
    chatChunk({}, 'tool_calls'),
  ],
};

const callItem = (text: string, index: number) => ({
  type: 'function_call',
  id: `fc_${index}`,
  call_id: idOf(index),
  name,
  arguments: text,
});
const messageItem = (text: string) => ({
  type: 'message',
  id: 'msg',
  role: 'assistant',
  content: [{ type: 'output_text', text }],
});
const responses: Dialect = {
  url: '/v1/responses',
  request: (results) => ({
    model: 'm',
    tools: [{ type: 'function', ...tool, parameters: schema }],
    input: [
      { role: 'user', content: ASKED },
      ...results.map((_, index) => callItem('{}', index)),
      ...results.map((output, index) => ({ type: 'function_call_output', call_id: idOf(index), output })),
    ],
  }),
  whole: (text, calls) => ({
    id: 'resp',
    object: 'response',
    status: 'completed',
    output: [messageItem(text), ...calls.map(callItem)],
  }),
  stream: (pieces, calls) => [
    { type: 'response.output_item.added', output_index: 0, item: { ...messageItem(''), content: [] } },
    ...pieces.map((delta) => ({
      type: 'response.output_text.delta',
      item_id: 'msg',
      output_index: 0,
      content_index: 0,
      delta,
    })),
    { type: 'response.output_item.done', output_index: 0, item: messageItem(pieces.join('')) },
    ...calls.flatMap((text, index) =>
      ['added', 'done'].map((step) => ({
        type: `response.output_item.${step}`,
        output_index: index + 1,
        item: callItem(text, index),
      })),
    ),
    { type: 'response.completed', response: responses.whole(pieces.join(''), calls) },
  ],
};

const toolUse = (text: string, index: number) => ({ type: 'tool_use', id: idOf(index), name, input: JSON.parse(text) });
const block = (index: number, start: object, deltas: object[]) => [
  { type: 'content_block_start', index, content_block: start },
  ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
  { type: 'content_block_stop', index },
];
const anthropic: Dialect = {
  url: '/v1/messages',
  request: (results) => ({
    model: 'm',
    tools: [{ ...tool, input_schema: schema }],
    messages: [
      { role: 'user', content: ASKED },
      { role: 'assistant', content: results.map((_, index) => toolUse('{}', index)) },
      {
        role: 'user',
        content: results.map((content, index) => ({ type: 'tool_result', tool_use_id: idOf(index), content })),
      },
    ],
  }),
  whole: (text, calls) => ({
    type: 'message',
    role: 'assistant',
    content: [{ type: 'text', text }, ...calls.map(toolUse)],
    stop_reason: 'tool_use',
  }),
  stream: (pieces, calls) => [
    { type: 'message_start', message: { type: 'message', role: 'assistant', content: [] } },
    ...block(
      0,
      { type: 'text', text: '' },
      pieces.map((text) => ({ type: 'text_delta', text })),
    ),
    ...calls.flatMap((text, index) =>
      block(index + 1, toolUse('{}', index), [{ type: 'input_json_delta', partial_json: text }]),
    ),
    { type: 'message_delta', delta: { stop_reason: 'tool_use' } },
    { type: 'message_stop' },
  ],
};

const callPart = (text: string) => ({ functionCall: { name, args: JSON.parse(text) } });
const candidate = (parts: object[], finishReason?: string) => ({
  candidates: [{ content: { role: 'model', parts }, finishReason }],
});
const gemini: Dialect = {
  url: '/v1beta/models/m:generateContent',
  request: (results) => ({
    tools: [{ functionDeclarations: [{ ...tool, parameters: schema }] }],
    contents: [
      { role: 'user', parts: [{ text: ASKED }] },
      { role: 'model', parts: results.map(() => callPart('{}')) },
      { role: 'user', parts: results.map((output) => ({ functionResponse: { name, response: { output } } })) },
    ],
  }),
  whole: (text, calls) => candidate([{ text }, ...calls.map(callPart)], 'STOP'),
  stream: (pieces, calls) => [...pieces.map((text) => candidate([{ text }])), candidate(calls.map(callPart), 'STOP')],
};

export const DIALECTS = { chat, responses, anthropic, gemini };

const ollamaCall = (text: string) => ({ function: { name, arguments: JSON.parse(text) } });
const ollamaLine = (content: string, calls: string[], done: boolean) => ({
  model: 'm',
  message: { role: 'assistant', content, ...(calls.length > 0 && { tool_calls: calls.map(ollamaCall) }) },
  done,
  ...(done && { done_reason: 'stop' }),
});
const ollama: Dialect = {
  url: '/api/chat',
  request: (results) => ({
    ...chat.request([]),
    messages: [
      { role: 'user', content: ASKED },
      { role: 'assistant', tool_calls: results.map(() => ollamaCall('{}')) },
      ...results.map((content) => ({ role: 'tool', tool_name: name, content })),
    ],
  }),
  whole: (text, calls) => ollamaLine(text, calls, true),
  stream: (pieces, calls) => [
    ...pieces.map((text) => ollamaLine(text, [], false)),
    ...calls.map((text) => ollamaLine('', [text], false)),
    ollamaLine('', [], true),
  ],
  framed: (lines) => lines.map((line) => `${JSON.stringify(line)}\n`).join(''),
};

const converseCall = (text: string, index: number) => ({
  toolUse: { toolUseId: idOf(index), name, input: JSON.parse(text) },
});
const converse: Dialect = {
  url: '/model/m/converse',
  streamUrl: '/model/m/converse-stream',
  request: (results) => ({
    toolConfig: { tools: [{ toolSpec: { ...tool, inputSchema: { json: schema } } }] },
    messages: [
      { role: 'user', content: [{ text: ASKED }] },
      { role: 'assistant', content: results.map((_, index) => converseCall('{}', index)) },
      {
        role: 'user',
        content: results.map((text, index) => ({ toolResult: { toolUseId: idOf(index), content: [{ text }] } })),
      },
    ],
  }),
  whole: (text, calls) => ({
    output: { message: { role: 'assistant', content: [{ text }, ...calls.map(converseCall)] } },
    stopReason: 'tool_use',
  }),
  stream: (pieces, calls) => [
    { messageStart: { role: 'assistant' } },
    ...pieces.map((text) => ({ contentBlockDelta: { contentBlockIndex: 0, delta: { text } } })),
    { contentBlockStop: { contentBlockIndex: 0 } },
    ...calls.flatMap((input, index) => [
      { contentBlockStart: { contentBlockIndex: index + 1, start: { toolUse: { toolUseId: idOf(index), name } } } },
      { contentBlockDelta: { contentBlockIndex: index + 1, delta: { toolUse: { input } } } },
      { contentBlockStop: { contentBlockIndex: index + 1 } },
    ]),
    { messageStop: { stopReason: 'tool_use' } },
  ],
  framed(events) {
    const named = events.flatMap((event) => Object.entries(event));
    return atOnce(writeFrames(named.map(([type, value]) => ({ type, data: JSON.stringify(value) })))).body;
  },
};

const invoke: Dialect = {
  ...anthropic,
  url: '/model/m/invoke',
  streamUrl: '/model/m/invoke-with-response-stream',
  request: (results) => ({ ...anthropic.request(results), model: undefined, anthropic_version: 'bedrock-2023-05-31' }),
  framed: (events) => atOnce(writeChunks(events.map((event) => ({ data: JSON.stringify(event) })))).body,
};

/** With those whose streams are not server-sent events. */
export const ALL_DIALECTS = { ...DIALECTS, ollama, converse, invoke };

export const asEvents = (events: object[]): string =>
  events
    .map((event) => `${'type' in event ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`)
    .join('');

export function readRequest(url: string, body: string): ModelRequest {
  const route = routeOf('POST', url);
  if (route.kind !== 'model') throw new Error(`${url} is no model's route`);
  return route.format.createReader()(url, Buffer.from(body));
}
