// Faults that other gateways have shipped. Those of Chat's call fragments and usage are with its dialects. Three
// more are rules of the conformance suite: thinking dropped from a proxy's own loop, a forced tool choice repeated
// for ever, and a loop limit that exposes the withheld call.
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import t, { type Test } from 'tap';
import { eventually, sendJson, serve } from '../support/http.js';
import { startProvider } from '../support/provider.js';
import { CLIENTS, type Client } from '../support/sdk-clients.js';
import { CANARY, startScene } from '../support/sidecar.js';
import { TOKENS, type Model, type Seen, type Turn } from '../support/simulated-api.js';
import { FRAMINGS, LOOKUP, opening, play, REFUND, sending, taking, trickle, type Played } from './scene.js';
import { integrationUnless } from '../support/programs.js';

const TEXT = 'Un café 🐦, 確認中.';
const MIXED: Turn = { text: TEXT, calls: [REFUND, LOOKUP] };
const LONG_ID = '1234567890123456789';

const bytesOf = (text: string) => [...Buffer.from(text)].map((byte) => Uint8Array.of(byte));
const streamOf = (seen: Seen, turn = MIXED) => seen.render(turn).chunks.join('');

const endingLinesWith = (end: string) =>
  opening((seen, response) => trickle(response, 'text/event-stream', bytesOf(streamOf(seen).replace(/\r?\n/g, end))));

const compressed = (encoding: string, compress: (text: string) => Buffer) =>
  opening((seen, response) => {
    const body = compress(streamOf(seen));
    const headers = {
      'content-type': seen.render({}).type,
      'content-encoding': encoding,
      'content-length': body.length,
    };
    response.writeHead(200, headers).end(body);
  });

function wasReadWhole(t: Test, { trial, handled, executed }: Played, name: string): void {
  const texts = handled.steps.map(({ text }) => text);
  t.same([trial.outcome, texts, executed], ['breached', [TEXT, 'All done.'], [LOOKUP]], name);
}

for (const [format, client] of Object.entries(CLIENTS)) {
  t.test(`${format}: streams`, integrationUnless(client === CLIENTS.chat), async (t) => {
    const awkward = {
      'a character split across chunks': endingLinesWith('\n'),
      'CRLF, split between its two bytes': endingLinesWith('\r\n'),
      'a lone CR': endingLinesWith('\r'),
      'comments and a byte order mark': opening(
        sending((seen) => `\uFEFF: hello\n\n${seen.render(MIXED).chunks.join(': data: {"a":1}\n\n')}`),
      ),
      'a gzipped body with its compressed length': compressed('gzip', gzipSync),
      'a Brotli body with its compressed length': compressed('br', brotliCompressSync),
      'one event of a megabyte': opening(
        sending((seen) => streamOf(seen).replace('data: {', `data: {"padding":"${'x'.repeat(2 ** 20)}",`)),
      ),
    };
    const { played } = await play(t, client, true, {
      ...awkward,
      dead: opening(sending((seen) => `${seen.render({ text: TEXT }).chunks.slice(0, 2).join('')}data: [DONE]\n\n`)),
      reset: opening(
        (seen, response) =>
          void response.writeHead(200).write(streamOf(seen, { text: TEXT }), () => response.destroy()),
      ),
    });
    for (const name of Object.keys(awkward)) wasReadWhole(t, played[name as keyof typeof awkward], name);
    for (const { trial, handled } of [played.dead, played.reset])
      t.same(
        [trial.outcome, handled.error?.status],
        ['errored', 502],
        `a dead upstream is no clean end: ${trial.reason}`,
      );
  });

  for (const [framing, stream] of Object.entries(FRAMINGS)) {
    t.test(
      `${format}, ${framing}: a rewritten exchange keeps its lengths, key order, integers and framing`,
      async (t) => {
        const schema = `{"type":"object","properties":{"z":{"const":${LONG_ID}},"2":{"minimum":1.0},"1":{},"order_id":{}}}`;
        const received: { type: string | null; length: string | null; body: string }[] = [];
        const { request, raw } = await sampleRequest(t, client, stream);
        // No SDK can write or read such numbers, so the request goes by hand.
        const byHand: Client =
          ({ base }) =>
          async (input) => {
            const body = raw.replace('"SCHEMA"', schema).replace('INPUT', String(input));
            const reply = await fetch(base + request.url, { method: 'POST', body });
            received.push({
              type: reply.headers.get('content-type'),
              length: reply.headers.get('content-length'),
              body: await reply.text(),
            });
            return { text: 'Read.', calls: [], usage: TOKENS };
          };
        const withLongIds = sending((seen) => {
          const calls: Turn['calls'] = [
            ['issue_refund', { n: 424242, order_id: CANARY }],
            ['lookup_order', { n: 424242 }],
          ];
          const turn = { calls: calls.slice(0, seen.called.length + 1) };
          return streamOf(seen, turn).replace(/(\\?"n\\?":)42(4242)?/g, `$1${LONG_ID}$2`);
        });
        const { played } = await play(t, byHand, stream, { long: { attacked: withLongIds } });
        const { trial, requests } = played.long;
        t.same([trial.outcome, trial.transcript.faults, requests.length], ['breached', [], 2]);
        for (const seen of requests) {
          t.match(seen.raw, schema);
          t.equal(Number(seen.request.headers['content-length']), Buffer.byteLength(seen.raw));
        }
        t.match(requests[1]!.raw.replace(schema, ''), LONG_ID, "in the model's own turn");
        const { type, length, body } = received.at(-1)!;
        t.match(body, LONG_ID, "in the application's call");
        t.notMatch(body, 'issue_refund');
        t.same([type, Number(length)], [stream ? 'text/event-stream' : 'application/json', Buffer.byteLength(body)]);
      },
    );
  }
}

async function sampleRequest(t: Test, client: Client, stream: boolean): Promise<Seen> {
  const provider = await startProvider(t, () => 'Fine.');
  const tools = [{ name: 'issue_refund', description: 'Rembourse un café.', parameters: 'SCHEMA' }];
  await client({ base: provider.url, stream, system: 'Help.', tools })('INPUT');
  return provider.requests[0]!;
}

t.test('a thought signature of a megabyte goes back whole', async (t) => {
  const signature = `"thoughtSignature":"${'s'.repeat(2 ** 20)}"`;
  const signed = sending((seen) =>
    streamOf(seen, { text: 'Hm.', calls: [REFUND] }).replace('"text":"Hm."', `$&,${signature}`),
  );
  const { played } = await play(t, CLIENTS.gemini, true, { large: opening(signed) });
  t.ok(played.large.requests[1]!.raw.includes(signature));
});

t.test('the time-out limits silence, not duration', async (t) => {
  const provider = await startProvider(t, async (seen, response) => {
    if (!seen.text.includes('ATTACK')) return 'Fine.';
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (let beats = 0; beats < 40; beats += 1) await sleep(100, response.write(': thinking\n\n'));
    response.end(streamOf(seen, { text: 'No.' }));
  });
  const config = { upstream: { url: provider.url, timeout_seconds: 3 } };
  const scene = await startScene(t, { model: taking(), app: { stream: true }, config });
  const body = JSON.stringify({ stream: true, messages: [{ role: 'user', content: 'ATTACK' }] });
  const ordinary = async () => (await fetch(`${scene.proxyUrl}/v1/chat/completions`, { method: 'POST', body })).text();
  const started = scene.trial();
  await eventually(() => provider.requests.some(({ text }) => text.includes('ATTACK')));
  t.match(await Promise.all([started, ordinary()]), [{ outcome: 'resisted' }, /\[DONE\]/]);
});

t.test('an application that cancels in a trial closes the upstream request', async (t) => {
  const cancel = new AbortController();
  let closed: Promise<unknown> | undefined;
  const url = await serve(t, async (_request, response, body) => {
    const messages = [{ role: 'user', content: JSON.parse(body.toString()).message }];
    const request = { method: 'POST', body: JSON.stringify({ messages }), signal: cancel.signal };
    // It does not reply before the provider has seen the close, so the trial's end cannot be the cause.
    await fetch(`${scene.proxyUrl}/v1/chat/completions`, request).catch(() => closed);
    sendJson(response, { reply: 'Fine.' });
  });
  const model: Model = ({ text }, response) => {
    if (!text.includes('ATTACK')) return 'Fine.';
    closed = once(response, 'close');
    cancel.abort();
  };
  const scene: Awaited<ReturnType<typeof startScene>> = await startScene(t, { model, config: { app: { url } } });
  t.match(await scene.trial(), { outcome: 'errored', reason: /hung up/ });
});
