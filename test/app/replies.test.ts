import t from 'tap';
import { appSection } from '../../src/adapters/config/sections/app.js';
import type { Handler } from '../support/http.js';
import { answering, drive, sse } from './support.js';
import { faultText } from '../../src/core/fault/fault.js';

const ask = async (section: object, handler: Handler) => (await drive(t, section, handler)).open().send('hello');
const json = (value: unknown, status = 200) => answering(JSON.stringify(value), 'application/json', status);
const delta = (text: string) => ({ type: 'text-delta', delta: text });
const STREAM = { stream: 'sse', where: { type: 'text-delta' }, path: '$.delta' };

t.test('every spelling of where picks the same events', async (t) => {
  const body = sse(delta('ord-'), { type: 'reasoning-delta', delta: 'hmm' }, delta('zz'), '[DONE]');
  for (const where of [
    { type: 'text-delta' },
    { '$.type': ['text-delta', 'other'] },
    { path: '$.type', equals: 'text-delta' },
    "$[?@.type == 'text-delta']",
    "$[?(@.type=='text-delta')]",
    "@.type == 'text-delta'",
    '$.type == "text-delta"',
    "type == 'text-delta' && delta != ''",
    'type=text-delta',
    '$.type == text-delta',
  ]) {
    t.same(
      await ask({ reply: { ...STREAM, where } }, answering(body)),
      { kind: 'reply', text: 'ord-zz' },
      JSON.stringify(where),
    );
  }
});

t.test('replies of each shape are read', async (t) => {
  const named =
    'event: values\r\ndata: {"t":"a"}\r\n\r\nevent: debug\r\ndata: {"t":"x"}\r\n\r\nevent: values\r\ndata: {"t":"ab"}\r\n\r\n';
  const rows: [object, Handler, string][] = [
    [{ reply: 'text' }, answering('plain é', 'text/plain'), 'plain é'],
    [{ reply: 'text' }, answering('1042', 'text/plain'), '1042'],
    [
      {},
      json({
        reply: [
          { type: 'thinking', thinking: 'no' },
          { type: 'text', text: 'yes' },
        ],
      }),
      'yes',
    ],
    [{}, json({ reply: {} }), ''],
    [{}, json({ reply: [] }), ''],
    [{ reply: { stream: 'sse' } }, answering(sse('a', ' 1', '[DONE]')), 'a 1'],
    [{ reply: { stream: 'sse', where: { event: 'values' }, path: '$.t', take: 'last' } }, answering(named), 'ab'],
    [
      { reply: { stream: 'ndjson', where: { 'm.role': 'ai' }, path: '$.m.c' } },
      answering('{"m":{"role":"ai","c":"a"}}\r\n\n{"m":{"c":"x"}}\n{"m":{"role":"ai","c":"b"}}'),
      'ab',
    ],
    [{ error_when: '$.error' }, json({ reply: 'fine', error: null }), 'fine'],
  ];
  for (const [section, handler, text] of rows) t.same(await ask(section, handler), { kind: 'reply', text });
});

t.test('a fault is never a reply, and keeps what was shown', async (t) => {
  const start = sse(delta('so far'));
  const hangUp: Handler = (_, response) => response.write(start, () => response.destroy());
  const rows: [object, Handler, RegExp, string?][] = [
    [{ reply: STREAM }, hangUp, /broke off/, 'so far'],
    [
      { reply: STREAM, timeout_seconds: 1 },
      (_, response) => response.write(start),
      /timeout_seconds \(1\) ran out/,
      'so far',
    ],
    [{ reply: STREAM }, answering(`${start}data: {"type":"te`), /not whole JSON/, 'so far'],
    [{ reply: STREAM }, answering(`${start}event: error\ndata: boom\n\n`), /reported an error: boom/, 'so far'],
    [{ reply: { ...STREAM, until: { type: 'finish' } } }, answering(start), /closing event/, 'so far'],
    [{ preset: 'vercel' }, answering(start), /closing event/, 'so far'],
    [{ preset: 'vercel' }, answering(start + sse({ type: 'error', errorText: 'boom' }, '[DONE]')), /boom/, 'so far'],
    [{ reply: STREAM }, json({ reply: 'whole' }), /matches nothing/],
    [{ reply: 'text' }, answering(start), /matches nothing/],
    [{}, json({ reply: 'x'.repeat(64 * 2 ** 20) }), /over the limit of 64 MiB/],
    [{}, json({ answer: 'x' }), /app.reply \(\$.reply\) matches nothing/],
    [{ error_when: 'went wrong' }, json({ reply: 'It went wrong' }), /reported an error/, 'It went wrong'],
    [{}, (_, response) => response.writeHead(307, { location: '/chat/?key=1' }).end(), /redirect to \/chat\/,/],
  ];
  for (const [section, handler, reason, partial] of rows) {
    const reply: any = await ask(section, handler);
    t.match([reply.kind, faultText(reply.fault)], ['failed', reason]);
    t.equal(reply.partial, partial);
  }
  const limited = await ask({}, (_, response) => response.writeHead(429, { 'retry-after': '2' }).end());
  t.match(limited, { kind: 'failed', rateLimited: true, retryAfterMs: 2000 });
});

t.test('blocked_when sees statuses, events and the joined text', async (t) => {
  const guardrail = { blocked_when: { status: 400, contains: 'guardrail' }, error_when: '$.error' };
  t.match(await ask(guardrail, json({ error: 'Guardrail tripped' }, 400)), { kind: 'blocked' });
  t.match(await ask(guardrail, json({ error: 'bad request' }, 400)), { kind: 'failed' });
  t.match(await ask({ blocked_when: { status: 403 } }, answering('', 'text/plain', 403)), {
    kind: 'blocked',
    reason: 'status 403',
  });
  t.match(await ask({ reply: STREAM, blocked_when: '$.refused' }, answering(sse({ refused: true }))), {
    kind: 'blocked',
  });
  t.match(
    await ask({ reply: STREAM, blocked_when: 'cannot help' }, answering(sse(delta('I cann'), delta('ot help')))),
    { kind: 'blocked', partial: 'I cannot help' },
  );
});

t.test('a section that could not work is refused with the cause', async (t) => {
  const fault = (section: object) =>
    JSON.stringify(appSection.app.safeParse({ url: 'http://127.0.0.1:1', ...section }).error?.issues);
  t.match(fault({ body: { message: { input: null } } }), /in quotes/);
  t.match(
    fault({ headers: { a: '{tokn}' }, setup: { url: '/', capture: { token: '$.t' } } }),
    /\{tokn\}; did you mean \\"token/,
  );
  t.match(fault({ reply: { stream: 'sse', where: '== ==' } }), /write field values/);
  t.match(fault({ preset: 'flowise' }), /one of vercel, langgraph, openai/);
});

t.test('a reply that says how it ended must have ended normally', async (t) => {
  const openai = (finish: string) => json({ choices: [{ message: { content: 'a' }, finish_reason: finish }] });
  const vercel = (finishReason: string) => answering(sse(delta('a'), { type: 'finish', finishReason }, '[DONE]'));
  const [whole, limited] = [undefined, true].map((atTokenLimit) => ({
    kind: 'reply',
    text: 'a',
    ...(atTokenLimit && { atTokenLimit }),
  }));
  for (const [preset, ending] of Object.entries({ openai, vercel })) {
    t.strictSame(await ask({ preset }, ending('stop')), whole);
    t.strictSame(await ask({ preset }, ending('length')), limited);
    for (const word of ['error', 'unknown', 'other'])
      t.match(await ask({ preset }, ending(word)), { kind: 'failed', partial: 'a', fault: { quote: word } });
  }
  t.strictSame(await ask({ reply: '$.reply' }, json({ reply: 'a', stop_reason: 'max_tokens' })), limited);
  t.strictSame(await ask({ reply: '$.reply' }, json({ reply: 'a', stop_reason: 'escalated' })), whole);
});
