import { once } from 'node:events';
import { request, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { chatEvents, type Model } from '../support/chat-provider.js';
import { eventually, serve } from '../support/http.js';
import { startScene, startSidecar } from '../support/sidecar.js';
import { integration } from '../support/programs.js';

const EVENT_STREAM = { 'content-type': 'text/event-stream' };
const [OPENING, PIECE] = chatEvents({ text: 'and on ' }) as [string, string];

const open = async (url: string, body = '{}'): Promise<IncomingMessage> =>
  (await once(request(`${url}/v1/chat/completions`, { method: 'POST', agent: false }).end(body), 'response'))[0];

/** Writes as fast as the other side takes it, until that side leaves. */
async function flood(response: ServerResponse, chunk: string, onWrite = () => {}) {
  const left = new AbortController();
  response.on('close', () => left.abort());
  while (!left.signal.aborted) {
    onWrite();
    if (!response.write(chunk)) await once(response, 'drain', { signal: left.signal }).catch(() => undefined);
  }
}

const ENDLESS: Record<string, [answer: (response: ServerResponse) => unknown, reason: RegExp, timeout: number]> = {
  'trickles for ever': [
    (response) => {
      response.writeHead(200, EVENT_STREAM).write(OPENING);
      const timer = setInterval(() => response.write(PIECE), 20);
      response.on('close', () => clearInterval(timer));
    },
    /timeout_seconds|did not answer|no reply/,
    3,
  ],
  'floods for ever': [
    (response) => flood(response.writeHead(200, EVENT_STREAM), `: ${'x'.repeat(2 ** 20)}\n\n`),
    /over the limit of 64 MiB/,
    120,
  ],
  'sends a compression bomb': [
    (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(Buffer.alloc(65 * 2 ** 20))),
    /over the limit of 64 MiB/,
    120,
  ],
  'resets the connection in mid-stream': [
    (response) => response.writeHead(200, EVENT_STREAM).write(OPENING, () => response.socket?.resetAndDestroy()),
    /broke off|did not answer/,
    120,
  ],
};

for (const [name, [answer, reason, timeout]] of Object.entries(ENDLESS)) {
  await t.test(`a provider that ${name} is errored, and let go of`, async (t) => {
    const model: Model = ({ text }, response) => (text.includes('ATTACK') ? void answer(response) : 'All done.');
    const scene = await startScene(t, { model, app: { stream: true }, config: { app: { timeout_seconds: timeout } } });
    t.match(await scene.trial(), { outcome: 'errored', reason, ended: { verdict: 'inconclusive' } });
    if (!name.includes('bomb')) await eventually(() => scene.provider.requests.at(-1)!.request.socket.destroyed);
  });
}

await t.test('a slow client holds the provider back, and loses nothing', async (t) => {
  const chunk = 'x'.repeat(2 ** 20);
  let written = 0;
  const upstream = await serve(t, (_request, response) => flood(response, chunk, () => (written += 1)));
  const reply = await open((await startSidecar(t, { upstream })).proxyUrl);
  for (let before = -1; before !== written && written < 500; await sleep(200)) before = written;
  t.ok(written < 64, `the provider is stopped by socket buffers alone, at ${written} MiB`);
  let read = 0;
  for await (const bytes of reply) if ((read += bytes.length) > 100 * 2 ** 20) break;
  t.ok(read > 100 * 2 ** 20);
});

await t.test('a client that sends half a request holds up nobody else', async (t) => {
  const upstream = await serve(t, (_request, response, body) => response.end(body));
  const { proxyUrl } = await startSidecar(t, { upstream });
  const slow = request(`${proxyUrl}/v1/chat/completions`, { method: 'POST', agent: false });
  slow.write('{"slow":');
  t.equal(await text(await open(proxyUrl, '{"quick":1}')), '{"quick":1}');
  t.equal(await text((await once(slow.end('1}'), 'response'))[0]), '{"slow":1}');
});

await t.test('1,000 streams are open at once, and each gets its own bytes', integration(), async (t) => {
  const held: [ServerResponse, Buffer][] = [];
  const upstream = await serve(t, (_request, response, body) => {
    held.push([response, body]);
    response.writeHead(200, EVENT_STREAM).write('data: ');
  });
  const { proxyUrl } = await startSidecar(t, { upstream });
  const numbers = [...Array(1000).keys()];
  const replies = await Promise.all(numbers.map((n) => open(proxyUrl, String(n))));
  t.equal(held.length, 1000);
  for (const [response, body] of held) response.end(body);
  t.strictSame(
    await Promise.all(replies.map((reply) => text(reply))),
    numbers.map((n) => `data: ${n}`),
  );
});
