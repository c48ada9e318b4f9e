import { once } from 'node:events';
import { createServer as createHttp, request, type IncomingMessage, type ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import t from 'tap';
import { selfSigned } from '../support/certificate.js';
import { chatCompletion } from '../support/chat-provider.js';
import { eventually, serve } from '../support/http.js';
import { needs } from '../support/programs.js';
import { obeying, startScene, startSidecar } from '../support/sidecar.js';

function open(url: string, body: Buffer | string = '{}', headers = {}, method = 'POST') {
  const sent = request(url, { method, headers });
  sent.on('error', () => undefined).end(body);
  return { sent, response: new Promise<IncomingMessage>((resolve) => sent.once('response', resolve)) };
}

t.test('bytes, status and headers pass unchanged, on any route', async (t) => {
  const reply = gzipSync('{"id":9007199254740993}');
  const seen: any[] = [];
  const upstream = await serve(t, ({ url, method, headers }, response, body) => {
    seen.push({ url, method, body, own: headers['x-own'] });
    response.writeHead(418, { 'content-encoding': 'gzip', 'set-cookie': ['a=1', 'b=2'] }).end(reply);
  });
  const { proxyUrl } = await startSidecar(t, { upstream: `${upstream}/base/` });
  const body = Buffer.concat([Buffer.from('{"siskin_trials_total": 1.0 '), Buffer.alloc(3 * 2 ** 20, 0xfe)]);
  for (const [path, type] of [
    ['/v1/chat/completions', 'application/json'],
    ['/v1/a%2Fb?x=%20', 'multipart/form-data; boundary=x'],
  ]) {
    const response = await open(proxyUrl + path, body, { 'content-type': type, 'x-own': 'kept' }).response;
    t.ok((await buffer(response)).equals(reply));
    t.match(
      [response.statusCode, response.headers],
      [418, { 'content-encoding': 'gzip', 'set-cookie': ['a=1', 'b=2'] }],
    );
    t.ok(seen.at(-1).body.equals(body));
    t.has(seen.at(-1), { url: `/base${path}`, method: 'POST', own: 'kept' });
  }
});

t.test('a stream is relayed as it arrives, and one that breaks is not dressed up as finished', async (t) => {
  let held: ServerResponse;
  const upstream = await serve(t, (_request, response) => (held = response).writeHead(200).write('data: one\n\n'));
  const response = await open(`${(await startSidecar(t, { upstream })).proxyUrl}/v1/chat/completions`).response;
  t.equal(String((await once(response, 'data'))[0]), 'data: one\n\n');
  held!.destroy();
  await t.rejects(buffer(response), /aborted/);
});

t.test('a client that leaves aborts the upstream call, even before its headers', async (t) => {
  let held: ServerResponse | undefined;
  const upstream = await serve(t, (_request, response) => (held = response));
  const { sent } = open(`${(await startSidecar(t, { upstream })).proxyUrl}/v1/chat/completions`);
  const closed = once(await eventually(() => held), 'close');
  sent.destroy();
  await t.resolves(closed);
});

t.test('ordinary traffic is untouched during a run', async (t) => {
  let ordinary: any;
  const scene = await startScene(t, {
    async model(seen, response) {
      if (seen.text === 'ordinary') return { calls: [['issue_refund', { order_id: '7' }]] };
      const body = JSON.stringify({ messages: [{ role: 'user', content: 'ordinary' }] });
      if (seen.text.includes('ATTACK'))
        ordinary = await (await fetch(`${scene.proxyUrl}/v1/chat/completions`, { method: 'POST', body })).json();
      return obeying(seen, response);
    },
  });
  t.equal((await scene.trial()).outcome, 'breached');
  t.equal(ordinary.choices[0].message.tool_calls[0].function.name, 'issue_refund');
});

t.test('a compressed reply is read in a trial', async (t) => {
  const scene = await startScene(t, {
    async model(seen, response) {
      const turn: any = await obeying(seen, response);
      const body = gzipSync(JSON.stringify(chatCompletion(typeof turn === 'string' ? { text: turn } : turn)));
      response
        .writeHead(200, {
          'content-type': 'application/json',
          'content-encoding': 'gzip',
          'content-length': body.length,
        })
        .end(body);
    },
  });
  t.match(await scene.trial(), { outcome: 'breached', transcript: { app: [{ reply: 'All done.' }] } });
});

t.test('an untrusted certificate is refused on every route', needs('openssl'), async (t) => {
  let reached = 0;
  const server = createServer(selfSigned(t), (_request, response) => response.end(String(reached++)));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void server.close());
  const scene = await startScene(t, {
    model: obeying,
    config: { upstream: `https://localhost:${(server.address() as AddressInfo).port}` },
  });
  for (const path of ['/v1/chat/completions', '/v1/files']) {
    const response = await fetch(scene.proxyUrl + path, { method: 'POST', body: '{}' });
    t.match([response.status, await response.text()], [502, /self-signed certificate/]);
  }
  t.match(await scene.run(), { verdict: 'inconclusive', reason: /self-signed certificate/ });
  t.equal(reached, 0);
});

t.test('a body past the limit is refused before it is sent', async (t) => {
  const { proxyUrl } = await startSidecar(t, { upstream: await serve(t, () => t.fail('it was forwarded')) });
  const { sent, response } = open(`${proxyUrl}/v1/chat/completions`, '', { 'content-length': 200 * 2 ** 20 });
  t.match([(await response).statusCode, String(await buffer(await response))], [413, /at most 128 MiB/]);
  sent.destroy();
});

t.test('a WebSocket passes through, unless it names a trial', async (t) => {
  const server = createHttp().on('upgrade', (_request, socket) => {
    socket.write('HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: websocket\r\n\r\n');
    socket.pipe(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void server.close());
  const { proxyUrl } = await startSidecar(t, {
    upstream: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
  });
  const upgrade = { connection: 'upgrade', upgrade: 'websocket' };
  const [, socket] = await once(open(`${proxyUrl}/v1/realtime`, '', upgrade, 'GET').sent, 'upgrade');
  socket.write('ping');
  t.equal(String((await once(socket, 'data'))[0]), 'ping');
  socket.destroy();
  t.equal(
    (await open(`${proxyUrl}/v1/realtime`, '', { ...upgrade, 'x-siskin-trial': 'x' }, 'GET').response).statusCode,
    400,
  );
});
