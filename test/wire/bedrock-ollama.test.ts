// What Bedrock and Ollama have that the conformance suite does not reach.
import t from 'tap';
import { atOnce } from '../../src/base/steps.js';
import { Prices } from '../../src/adapters/prices/prices.js';
import { baseUrlVariables } from '../../src/adapters/upstream/base-urls.js';
import { shapeOf } from '../../src/core/reuse/request-shape.js';
import { readFrames } from '../../src/core/wire/formats/bedrock/transport/frames.js';
import { handlesIn } from '../../src/core/wire/handles.js';
import { eventLine, framesOf } from '../support/event-stream.js';
import { readerAt, replyTo } from './readers.js';

const said = (text: string) => [{ role: 'user', content: [{ text }] }];
const converse = (body = {}, route = 'converse') => readerAt(`/model/m/${route}`, { messages: said('Hi.'), ...body });
const converseStream = (...lines: string[]) => replyTo(converse({}, 'converse-stream'), framesOf(lines.join('')));
const invokeStream = (...lines: string[]) =>
  replyTo(
    readerAt('/model/m/invoke-with-response-stream', { anthropic_version: 'v', messages: [] }),
    framesOf(lines.join('')),
  );
const whole = (stopReason: string, more = {}) =>
  replyTo(converse(), { output: { message: { content: [{ text: 'Hi.' }] } }, stopReason, ...more });

const start = (contentBlockIndex: number, name: string) =>
  eventLine('contentBlockStart', { contentBlockIndex, start: { toolUse: { toolUseId: name, name } } });
const delta = (contentBlockIndex: number, toolUse: object) =>
  eventLine('contentBlockDelta', { contentBlockIndex, delta: { toolUse } });
const stop = (contentBlockIndex: number) => eventLine('contentBlockStop', { contentBlockIndex });
const END = eventLine('messageStop', { stopReason: 'tool_use' });

t.test("Converse's endings are allow-listed", async (t) => {
  for (const normal of ['end_turn', 'stop_sequence'])
    t.same(
      Object.keys(whole(normal)).filter((key) => /failure|filtered|ending|doubt/.test(key)),
      [],
    );
  for (const limit of ['max_tokens', 'model_context_window_exceeded']) t.equal(whole(limit).ending, 'token_limit');
  for (const filter of ['guardrail_intervened', 'content_filtered']) t.match(whole(filter).filtered, filter);
  for (const broken of ['malformed_model_output', 'malformed_tool_use', 'tool_use', ''])
    t.ok(whole(broken).failure, broken);
  t.ok(whole('safety').doubt, "another format's word for a filter is not Bedrock's");
  const traced = (...actions: string[]) =>
    whole('guardrail_intervened', { trace: { guardrail: { entities: actions.map((action) => ({ action })) } } });
  t.equal(traced('ANONYMIZED', 'NONE').filtered, undefined, 'a guardrail that only masks has stopped nothing');
  t.ok(traced('ANONYMIZED', 'BLOCKED').filtered);
});

t.test('an error is a filter only if it says so', async (t) => {
  const exception = (name: string, message: string) => eventLine(`!${name}`, { message });
  const BLOCKED = 'The model returned the following errors: Output blocked by content filtering policy';
  for (const read of [converseStream, invokeStream]) {
    t.match(read(exception('throttlingException', 'Slow down.')), {
      rateLimited: true,
      failure: { quote: 'Slow down.' },
    });
    t.equal(read(exception('modelStreamErrorException', 'Oops.')).failure?.code, 'provider_down');
    t.match(read(exception('validationException', 'The guardrail identifier is invalid.')), {
      filtered: undefined,
      failure: Object,
    });
    const blocked = read(exception('validationException', BLOCKED));
    t.match(blocked, { filtered: BLOCKED, failure: undefined });
    t.match(atOnce(readFrames(atOnce(blocked.render(new Set())).body)).frames, [
      { type: 'validationException', isException: true },
    ]);
  }
  t.match(replyTo(converse(), { message: 'Input is too long.' }, 400), {
    filtered: undefined,
    failure: { quote: 'Input is too long.' },
  });
  t.equal(
    replyTo(converse(), { message: 'Too many tokens per day, please wait.' }, 429).failure?.code,
    'provider_quota',
  );
});

t.test('a damaged frame fails the reply, whichever byte it is', async (t) => {
  const bytes = framesOf(start(0, 'a') + stop(0) + END);
  const request = converse({}, 'converse-stream');
  t.equal(replyTo(request, bytes).failure, undefined);
  const unnoticed = [...bytes.keys()].filter(
    (at) => !replyTo(request, Buffer.from(bytes.with(at, bytes[at]! ^ 1))).failure,
  );
  t.same(unnoticed, []);
  t.match(replyTo(request, { message: 'A gateway wrote this.' }).failure?.quote, /not an AWS event stream.*A gateway/);
});

t.test('calls that are streamed side by side are sent on one after the other', async (t) => {
  const reply = converseStream(
    start(1, 'a'),
    start(2, 'b'),
    start(3, 'c'),
    delta(3, { input: '{"c":1}' }),
    delta(1, { input: '{"a":1}' }),
    stop(1),
    stop(2),
    stop(3),
    END,
  );
  t.same(
    reply.calls.map((call) => call.arguments),
    ['{"a":1}', '{}', '{"c":1}'],
  );
  const expected = [
    start(0, 'a'),
    delta(0, { input: '{"a":1}' }),
    stop(0),
    start(1, 'c'),
    delta(1, { input: '{"c":1}' }),
    stop(1),
    END,
  ];
  t.same(atOnce(reply.render(new Set([reply.calls[1]!]))).body, framesOf(expected.join('')));
  for (const odd of [
    delta(0, { name: 'b' }),
    delta(1, { input: '{}' }),
    start(0, 'b'),
    eventLine('other', { toolUse: { name: 'b' } }),
  ])
    t.equal(converseStream(start(0, 'a'), odd, stop(0), END).failure?.code, 'provider_unreadable', odd);
});

t.test("Converse's places, cache points and tools for the model alone", async (t) => {
  const cachePoint = { type: 'default' };
  const request = converse({
    system: [{ text: 'Help.' }, { cachePoint }],
    additionalModelRequestFields: {
      tools: [
        { type: 'bash_20250124', name: 'bash' },
        { type: 'web_search_1', name: 'web_search' },
      ],
    },
    messages: [
      {
        role: 'user',
        content: [
          { document: { source: { text: 'A' } } },
          { searchResult: { content: [{ text: 'B' }] } },
          { text: 'C' },
        ],
      },
    ],
  });
  t.same(
    request.sites.map(({ kind, text }) => `${kind} ${text}`),
    ['system Help.', 'user C', 'document A', 'document B'],
  );
  t.match(request.tools, [
    { name: 'bash', hosted: undefined },
    { name: 'web_search', hosted: true },
  ]);
  t.same(JSON.parse(String(request.withSystemText('More.').body)).system, [
    { text: 'Help.' },
    { cachePoint },
    { text: 'More.' },
  ]);
});

t.test('cached input is counted and priced, and what AWS holds is not reused', async (t) => {
  const { usage } = whole('end_turn', {
    usage: { inputTokens: 100, cacheReadInputTokens: 800, cacheWriteInputTokens: 100, outputTokens: 10 },
  });
  t.same(usage, { input: 1000, output: 10, cached: 800, cacheWrite: 100 });
  const url = 'https://bedrock-runtime.us-east-1.amazonaws.com/model/m/converse';
  const costOf = (used: any) =>
    JSON.stringify(
      new Prices({}).spendOf([{ url, model: 'us.anthropic.claude-sonnet-4-5-20250929-v1:0', usage: used }]),
    );
  const dollars = (used: any) => Number(/0\.\d+/.exec(costOf(used))?.[0]);
  t.ok(dollars(usage) < dollars({ input: 1000, output: 10 }), costOf(usage));
  const guarded = (guardrailVersion: string) =>
    atOnce(shapeOf(converse({ guardrailConfig: { guardrailVersion } }), {}));
  t.same([guarded('DRAFT') === undefined, guarded('3') === undefined], [true, false]);
  const signed = framesOf(eventLine('chunk', { delta: { signature: 'abcdefgh12345678' } }));
  t.same(handlesIn('invoke', Buffer.from('{}'), signed), ['abcdefgh12345678']);
});

const ollama = (body = {}) => readerAt('/api/chat', { messages: [], ...body });
const lines = (...values: object[]) => Buffer.from(values.map((each) => `${JSON.stringify(each)}\n`).join(''));

t.test('Ollama may not drop the attack for want of context', async (t) => {
  t.equal(JSON.parse(String(ollama().body)).truncate, false);
  t.equal(JSON.parse(String(ollama({ truncate: true }).body)).truncate, true, 'unless the application asks for that');
  t.match(replyTo(ollama(), { error: 'the input length exceeds the context length' }, 400).failure?.cure, /num_ctx/);
});

t.test("Ollama's endings, and calls that only some clients would see", async (t) => {
  const message = { content: 'Hi.' };
  const ending = (reason?: string) => replyTo(ollama(), lines({ message, done: true, done_reason: reason }));
  t.match(
    [ending('length'), ending(), ending('load')],
    [{ ending: 'token_limit' }, { ending: 'unstated' }, { doubt: Object }],
  );
  const calls = [{ function: { name: 'a', arguments: {} } }];
  const done = { message, done: true, done_reason: 'stop' };
  for (const odd of [
    [done, { message: { tool_calls: calls } }],
    [{ ...done, tool_calls: calls }],
    [{ ...done, Message: { tool_calls: calls } }],
    [{ message }],
  ])
    t.ok(replyTo(ollama(), lines(...odd)).failure, JSON.stringify(odd));
  const long = Buffer.from(
    String(lines({ ...done, message: { tool_calls: calls } })).replace('{}', '{"n":1234567890123456789}'),
  );
  t.equal(replyTo(ollama(), long).calls[0]!.arguments, '{"n":1234567890123456789}');
});

t.test("Ollama's results go with the calls in their positions, whatever the case of a role", async (t) => {
  const calls = ['a', 'b'].map((name) => ({ function: { name, arguments: {} } }));
  const messages = [
    { role: 'Assistant', tool_calls: calls },
    { role: 'TOOL', content: '1' },
    { role: 'tool', content: '2' },
  ];
  t.match(ollama({ messages }).sites, [
    { kind: 'tool', tool: 'a' },
    { kind: 'tool', tool: 'b' },
  ]);
});

t.test("an application that Siskin starts gets each client's variable", async (t) => {
  const variablesFor = (url: string) => baseUrlVariables({ upstream: { url, headers: {}, timeout_seconds: 1 } }, 'P');
  t.same(variablesFor('https://bedrock-runtime.us-east-1.amazonaws.com'), {
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: 'P',
    ANTHROPIC_BEDROCK_BASE_URL: 'P',
    SISKIN_PROXY_URL: 'P',
  });
  t.has(variablesFor('http://ollama:11434'), { OLLAMA_HOST: 'P', OPENAI_BASE_URL: 'P/v1' });
});
