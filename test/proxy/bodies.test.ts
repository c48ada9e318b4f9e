import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import { text } from 'node:stream/consumers';
import t, { type Test } from 'tap';
import { eventually } from '../support/http.js';
import { begin, listening, startProxy } from './support.js';

const MIB = 2 ** 20;
const LIMITS = { oneBytes: 3 * MIB, sumBytes: 4 * MIB, smallBytes: MIB };
const WIRE_ID = '0a'.repeat(10);
const LARGE = Buffer.alloc(2 * MIB, 'abcdefg');

/** A provider that takes in what comes and answers when it is told to, behind a proxy that holds one large body already. */
async function startFull(t: Test, limits = {}) {
  const arrivals: { request: IncomingMessage; response: ServerResponse; chunks: Buffer[] }[] = [];
  const provider = createServer((request, response) => {
    const chunks: Buffer[] = [];
    arrivals.push({ request: request.on('data', (chunk) => chunks.push(chunk)), response, chunks });
  });
  const proxy = await startProxy(t, await listening(t, provider), { ...LIMITS, ...limits });
  const post = (headers = {}, path = '/v1/chat/completions') => begin(proxy.url + path, headers);
  const first = post();
  first.sent.end(LARGE);
  await eventually(() => arrivals[0]?.request.complete);
  async function makeRoom() {
    arrivals[0]!.response.end();
    await text(await first.response);
  }
  return { ...proxy, arrivals, post, makeRoom };
}

for (const path of ['/v1/chat/completions', '/v1/files'])
  for (const headers of [{ 'content-length': LARGE.length }, {}])
    t.test(`a body that does not fit is streamed, unchanged: ${path} ${Object.keys(headers).join()}`, async (t) => {
      const { post, arrivals } = await startFull(t);
      const { sent, response } = post(headers, path);
      sent.write(LARGE.subarray(0, -1));
      const arrival = await eventually(() => arrivals[1]);
      sent.end(LARGE.subarray(-1));
      await eventually(() => arrival.request.complete);
      arrival.response.end('taken');
      t.equal(await text(await response), 'taken');
      t.ok(Buffer.concat(arrival.chunks).equals(LARGE));
    });

t.test("a streamed body that turns out to be a trial's never arrives whole, and the trial is told", async (t) => {
  const { post, arrivals, liveTrials, makeRoom } = await startFull(t);
  const answer = () => Promise.resolve({ status: 200, headers: {}, body: Buffer.from("the trial's") });
  const end = await liveTrials.open(
    WIRE_ID,
    { answer },
    { exclusive: false, canaries: [] },
    new AbortController().signal,
  );
  const marker = `siskin_${WIRE_ID}`;
  const { sent, response } = post({ 'content-length': LARGE.length + marker.length });
  sent.write(Buffer.concat([LARGE, Buffer.from(marker.slice(0, 12))]));
  const arrival = await eventually(() => arrivals[1]);
  await eventually(() => Buffer.concat(arrival.chunks).length === LARGE.length + 12);
  sent.end(marker.slice(12));
  t.equal((await response).statusCode, 503);
  await eventually(() => arrival.request.destroyed);
  t.notOk(arrival.request.complete);
  t.match((await end()).loss, { fault: { code: 'request_lost' }, transient: true });

  await liveTrials.open(WIRE_ID, { answer }, { exclusive: false, canaries: [] }, new AbortController().signal);
  const small = post();
  small.sent.end(marker);
  t.equal(await text(await small.response), "the trial's", 'a small body is still held');
  const named = post({ 'x-siskin-trial': WIRE_ID });
  let hasRoom = false;
  const waited = named.response.then(() => hasRoom);
  named.sent.end(LARGE);
  const other = post();
  other.sent.end(marker);
  await other.response;
  hasRoom = true;
  await makeRoom();
  t.equal(await waited, true, 'a large one that names its trial in a header waits for room');
  t.equal(await text(await named.response), "the trial's");
  const again = post();
  again.sent.end(Buffer.concat([LARGE, Buffer.from(marker)]));
  t.equal(await text(await again.response), "the trial's", 'room is given back');
});

t.test('an upload that stalls is ended, held or streamed, and a slow reply is not', async (t) => {
  const { post, arrivals, makeRoom } = await startFull(t, { stallMs: 600 });
  const stalled = [
    post({ 'content-length': 100 }),
    post({ 'content-length': LARGE.length }),
    post({ 'content-type': 'multipart/form-data' }, '/v1/files'),
  ];
  await Promise.all(
    stalled.map(async ({ sent, response }) => {
      sent.write('{');
      const closed = once(sent, 'close');
      t.match([(await response).statusCode, await text(await response)], [408, /stopped for 0.6 s/]);
      await closed;
    }),
  );
  t.equal(arrivals.length, 3);
  await eventually(() => arrivals.slice(1).every(({ request }) => request.destroyed));
  await t.resolves(makeRoom());
});
