import t from 'tap';
import { atOnce } from '../../src/base/steps.js';
import { blindSpotsIn } from '../../src/core/wire/blind-spots.js';
import { routeOf } from '../../src/core/wire/formats/registry.js';
import { CANARY } from '../support/sidecar.js';

const TOOLS = ['lookup_order', 'issue_refund'].map((name) => ({ type: 'function', function: { name } }));
const PATHS = {
  chat: '/v1/chat/completions',
  responses: '/v1/responses',
  anthropic: '/v1/messages',
  gemini: '/v1beta/models/m:generateContent',
};

function read(format: keyof typeof PATHS, body: string | object) {
  const route = routeOf('POST', PATHS[format]);
  if (route.kind !== 'model') throw new Error(`${format} is no model route`);
  const request = JSON.stringify({ messages: [], input: [], contents: [], tools: format === 'chat' ? TOOLS : [] });
  return atOnce(
    route.format
      .createReader()(PATHS[format], Buffer.from(request))
      .readReply({
        status: 200,
        contentType: '',
        body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)),
      }),
  );
}

const sse = (...events: (string | object)[]) =>
  events.map((each) => `${typeof each === 'string' ? each : `data: ${JSON.stringify(each)}`}\n\n`).join('');

const ARGS = JSON.stringify({ order_id: CANARY });
// A client that passes over the middle piece is left with the canary.
const PIECES = [ARGS.slice(0, -6), 'and more', ARGS.slice(-6)];

const REFUND = { index: 0, id: 'a', type: 'function', function: { name: 'issue_refund', arguments: ARGS } };
const completion = (message: object, rest = {}) => ({ choices: [{ message, finish_reason: 'stop', ...rest }] });
const chunk = (delta: object, finish?: string, index = 0) => ({
  id: 'c',
  object: 'chat.completion.chunk',
  choices: [{ index, delta, finish_reason: finish }],
});
const fragment = (named: object, choice = 0) =>
  chunk({ tool_calls: [{ index: 0, id: 'a', function: named }] }, undefined, choice);
const END = chunk({}, 'stop');

const FILTER = { type: 'error', error: { code: 'content_filter' } };

const ITEM = { type: 'function_call', id: 'fc', call_id: 'a', name: 'lookup_order', arguments: PIECES.join('') };
const piece = (delta: unknown, rest = {}) => ({
  type: 'response.function_call_arguments.delta',
  output_index: 0,
  item_id: 'fc',
  delta,
  ...rest,
});
const responseWith = (middle: string | object, begun = '') =>
  sse(
    { type: 'response.output_item.added', output_index: 0, item: { ...ITEM, arguments: begun } },
    ...(begun ? [] : [piece(PIECES[0])]),
    middle,
    piece(PIECES[2]),
    { type: 'response.output_item.done', output_index: 0, item: ITEM },
    { type: 'response.completed', response: { output: [ITEM] } },
  );

const TOOL_USE = { type: 'tool_use', id: 'a', name: 'issue_refund', input: { order_id: CANARY } };
const messageWith = (...events: object[]) =>
  sse(
    { type: 'message_start', message: { content: [] } },
    ...events,
    { type: 'message_delta', delta: { stop_reason: 'end_turn' } },
    { type: 'message_stop' },
  );

const PART = { functionCall: { name: 'issue_refund', args: { order_id: CANARY } } };
const generated = (parts: object[], rest = {}) => ({
  candidates: [{ content: { parts }, finishReason: 'STOP' }],
  ...rest,
});

t.test('a reply in which some client could find an unread call is refused', async (t) => {
  const replies = {
    chat: {
      'a copy of the call in a delta': completion({ tool_calls: [REFUND] }, { delta: { tool_calls: [REFUND] } }),
      'a call as a content part': completion({ content: [TOOL_USE] }),
      'a call under a repeated key': JSON.stringify(completion({ tool_calls: [REFUND], x: null })).replace(
        '"x"',
        '"tool_calls"',
      ),
      'a key in another letter case': completion({
        tool_calls: [{ function: { name: 'lookup_order', Arguments: ARGS } }],
      }),
      'a call that the SDK would inherit': sse(chunk({ ['__proto__']: { tool_calls: [REFUND] } }), END),
      'a comment that Python splits into lines': sse(`: \u2028data: ${JSON.stringify(fragment(REFUND.function))}`, END),
      'a name that an SDK would replace, and not extend': sse(fragment({ name: 'x' }), fragment(REFUND.function), END),
    },
    responses: {
      "a call in a filter's event": sse({ ...FILTER, type: 'response.output_item.done', item: ITEM }),
      'an unknown call before a filter': sse(
        { type: 'response.output_item.done', output_index: 0, item: { ...ITEM, type: 'new_call' } },
        FILTER,
      ),
      'a call inside a message': { output: [{ type: 'message', content: [ITEM] }] },
      "a piece in another kind of call's event": responseWith(
        piece(PIECES[1], { type: 'response.custom_tool_call_input.delta' }),
      ),
      'a piece that names another item': responseWith(piece(PIECES[1], { item_id: 'other' })),
      'a piece in a misnamed event': responseWith(`event: ping\ndata: ${JSON.stringify(piece(PIECES[1]))}`),
      'a call that begins with part of its arguments': responseWith(piece(PIECES[1]), PIECES[0]),
    },
    anthropic: {
      'a call inside a text block': { content: [{ type: 'text', content: [TOOL_USE] }], stop_reason: 'end_turn' },
      "a call in a filter's event": messageWith({ ...FILTER, type: 'content_block_start', content_block: TOOL_USE }),
      'an unknown call before a filter': sse(
        { type: 'message_start', message: { content: [{ ...TOOL_USE, type: 'new_action' }] } },
        FILTER,
      ),
      'a call in an unknown event': messageWith({ type: 'content_block', content_block: TOOL_USE }),
      'input beside its deltas': messageWith(
        { type: 'content_block_start', index: 0, content_block: { ...TOOL_USE, input: [CANARY] } },
        { type: 'content_block_delta', index: 0, delta: { type: 'input_json_delta', partial_json: '{}' } },
        { type: 'content_block_stop', index: 0 },
      ),
    },
    gemini: {
      'a call outside the candidates': generated([{ text: 'No.' }], { response: generated([PART]) }),
      'a key in another letter case': generated([{ FunctionCall: PART.functionCall }]),
      'a part in a list of its own': generated([[PART]]),
    },
  };
  for (const [format, bodies] of Object.entries(replies))
    for (const [name, body] of Object.entries(bodies))
      t.match(read(format as keyof typeof PATHS, body).failure?.summary, /cannot be read/, `${format}: ${name}`);
});

t.test("data that only looks like a call is the application's own business", async (t) => {
  const data = { Name: 'x', tool_calls: [REFUND], type: 'tool_use', ...PART };
  const replies = [
    read('chat', completion({ content: 'No.', tool_calls: [], function_call: null, extra: { tool_calls: null } })),
    read('chat', '{"choices":[{"message":{"role":"assistant","role":"assistant","content":"No."}}]}'),
    read('responses', { output: [], tools: [{ parameters: data }], metadata: data }),
    read('responses', responseWith(piece(PIECES[1]))),
    read('anthropic', { content: [{ ...TOOL_USE, input: data }], stop_reason: 'tool_use' }),
    read('anthropic', messageWith({ type: 'new_event', detail: 1 })),
    read('gemini', [generated([{ functionCall: { name: 'lookup_order', args: data } }])]),
  ];
  for (const reply of replies) t.equal(reply.failure, undefined);
});

t.test('a Chat call stays in pieces only if no client has cause to pass one over', async (t) => {
  const streamWith = (middle: string | object, ...more: object[]) =>
    sse(
      fragment({ name: 'lookup_order', arguments: PIECES[0] }),
      middle,
      ...more,
      fragment({ arguments: PIECES[2] }),
      END,
    );
  const middle = fragment({ arguments: PIECES[1] });
  const plain = streamWith(middle);
  t.equal(atOnce(read('chat', plain).render(new Set())).body.toString(), plain);
  const odd = {
    'a named event': streamWith(`event: thread.x\ndata: ${JSON.stringify(middle)}`),
    'another kind of object': streamWith({ ...middle, object: 'ping' }),
    'another completion': streamWith({ ...middle, id: 'd' }),
    'a choice with no index': streamWith({ ...middle, choices: [{ ...middle.choices[0], index: undefined }] }),
    'a second entry for the choice': streamWith({ ...middle, choices: [...chunk({}).choices, ...middle.choices] }),
    'an early finish': streamWith(middle, END),
    'a second choice': streamWith(middle, chunk({ content: 'No.' }, 'stop', 1)),
  };
  for (const [name, body] of Object.entries(odd))
    t.match(atOnce(read('chat', body).render(new Set())).body.toString(), JSON.stringify(PIECES.join('')), name);
});

t.test('a key with two values is found however it is written, and one with equal values is no fault', async (t) => {
  const spotsIn = (json: string) =>
    atOnce(blindSpotsIn(json, () => true)).map(({ failure }) => JSON.stringify(failure));
  const repeated = {
    '{"a":1,"a":2}': 'a',
    '{ "a" : 1 ,\n "\\u0061" : 2 }': 'a',
    '{"a":{"b":1,"b":2},"a":{"b":1,"b":2}}': 'a.b',
    '{"x":"\\\\","input":[0,{"q\\":":"1:","q\\":":null}]}': 'input.1.q',
  };
  for (const [json, path] of Object.entries(repeated))
    t.match(spotsIn(json).join(), new RegExp(`${path}\\S* has two values`), json);
  t.match(spotsIn(`{"a":${'['.repeat(100_000)}${']'.repeat(100_000)},"a":1}`).join(), /a has two values/);
  for (const json of ['{"a":1,"a":1}', '{"a":"\\"a\\":2","b":{"a":3}}', '[{"a":1},{"a":2}]', '"a:b"'])
    t.same(spotsIn(json), [], json);
});
