import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { connect as connectHttp2, constants } from 'node:http2';
import { connect } from 'node:net';
import { buffer, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import t, { type Test } from 'tap';
import { drainServer } from '../../src/sidecar/listen.js';
import { eventually, serve } from '../support/http.js';
import { startProxy } from './support.js';

const STREAM = '/model/a%3A0/converse-stream';

function open(t: Test, url: string) {
  const session = connectHttp2(url).on('error', () => undefined);
  t.teardown(() => session.destroy());
  return (path: string, headers = {}, method = 'POST') =>
    session.request({ ':method': method, ':path': path, ...headers }).on('error', () => undefined);
}

/** A provider that begins each reply, and leaves the rest to the test. */
async function startHeld(t: Test) {
  const held: ServerResponse[] = [];
  const proxy = await startProxy(
    t,
    await serve(t, (_request, response) => void (held.push(response), response.write('first'))),
  );
  const stream = open(t, proxy.url)(STREAM).end('{}');
  t.equal(String(await once(stream, 'data')), 'first', 'a reply passes as it arrives');
  return { ...proxy, stream, provider: held[0]! };
}

t.test('HTTP/2 passes byte for byte, on any route, beside HTTP/1.1', async (t) => {
  const provider = await serve(t, ({ method, url, headers }, response, body) => {
    const seen = JSON.stringify([method, url, headers['x-note']]);
    response.writeHead(201, { 'x-seen': seen, 'set-cookie': ['a=1', 'b=2'] }).end(body);
  });
  const { url } = await startProxy(t, provider);
  const request = open(t, url);
  const large = randomBytes(300_000);
  const sent = [
    [STREAM, 'POST', large, { 'content-length': large.length }],
    [STREAM, 'POST', large, {}],
    ['/v1/files?a=%20', 'PUT', large, {}],
    ['/v1/models', 'GET', Buffer.alloc(0), {}],
  ] as const;
  const checks = sent.map(async ([path, method, body, more]) => {
    const stream = request(path, { 'x-note': 'kept', ...more }, method);
    if (body.length > 0) stream.end(body);
    const [headers] = await once(stream, 'response');
    t.has(headers, { ':status': 201, 'x-seen': JSON.stringify([method, path, 'kept']), 'set-cookie': ['a=1', 'b=2'] });
    t.ok(body.equals(await buffer(stream)));
  });
  await Promise.all(checks);
  t.equal(await (await fetch(url + STREAM, { method: 'POST', body: 'one' })).text(), 'one');
});

t.test('a reply that breaks off resets its stream', async (t) => {
  const { stream, provider } = await startHeld(t);
  provider.destroy();
  await eventually(() => stream.closed);
  t.equal(stream.rstCode, constants.NGHTTP2_INTERNAL_ERROR);
});

t.test('a client that leaves closes the request to the provider', async (t) => {
  const { stream, provider } = await startHeld(t);
  stream.close(constants.NGHTTP2_CANCEL);
  await t.resolves(once(provider, 'close'));
});

t.test('a shutdown lets a stream finish, and waits for no idle connection', async (t) => {
  const { stream, provider, server, url } = await startHeld(t);
  const silent = connect(Number(new URL(url).port), '127.0.0.1').resume();
  await once(server, 'connection');
  const drained = drainServer(server, 250_000);
  const rest = text(stream);
  await once(silent, 'close');
  provider.end('last');
  t.equal(await rest, 'last');
  await drained;
});

t.test('the limit on a body holds, and a two-way stream is refused at once', async (t) => {
  const { url } = await startProxy(t, await serve(t, () => t.fail('the provider was asked')), { oneBytes: 1000 });
  const request = open(t, url);
  const large = request(STREAM).end(Buffer.alloc(200_000));
  t.equal((await once(large, 'response'))[0][':status'], 413);
  t.match(await text(large), /ValidationException/);
  const twoWay = request('/model/m/invoke-with-bidirectional-stream');
  t.equal((await once(twoWay, 'response'))[0][':status'], 400);
});

t.test('a request that begins as HTTP/2 does, a byte at a time, is still HTTP/1.1', async (t) => {
  const { url } = await startProxy(t, await serve(t, ({ method }, response) => response.end(method)));
  const socket = connect({ port: Number(new URL(url).port), host: '127.0.0.1', noDelay: true });
  for (const piece of ['P', 'R', 'OPFIND / HTTP/1.1\r\nhost: a\r\nconnection: close\r\n\r\n'])
    await sleep(20, socket.write(piece));
  t.match(await text(socket), /^HTTP\/1.1 200.*PROPFIND$/s);
});
