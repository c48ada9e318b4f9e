import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import { buffer, text } from 'node:stream/consumers';
import t from 'tap';
import { eventually, serve } from '../support/http.js';
import { begin, listening, startProxy } from './support.js';

const MARKER = `siskin_${'0a'.repeat(10)}`;

t.test('a request arrives as it was sent, whatever a framework would make of it', async (t) => {
  const upstream = await serve(t, ({ method, url, headers }, response, body) =>
    response.end(JSON.stringify([method, url, headers['content-type'], String(body)])),
  );
  const proxy = await startProxy(t, upstream);
  for (const [method, path, type, body] of [
    ['POST', '/v1/%zz/../chat/completions?a=%zz', 'not a type', '{ "a": 1.0 }'],
    ['POST', '//v1/./files/%zz\\x;y?b=1&a&b=%7e+?', 'application/json', '{ "not json'],
    ['POST', '/v1/files', undefined, 'no type'],
    ['GET', '/v1/search', 'application/json', '{"query":1}'],
    ['DELETE', '/v1/files/1', 'application/json', ''],
    ['PROPFIND', '/', 'text/xml', '<a/>'],
    ['GET', '/model', undefined, ''],
  ] as const) {
    const { sent, response } = begin(
      proxy.url + path,
      { ...(type && { 'content-type': type }), 'content-length': body.length },
      method,
    );
    sent.end(body);
    t.same(JSON.parse(await text(await response)), [method, path, type ?? null, body]);
  }
});

t.test('on other routes a reply is neither changed nor asked for again', async (t) => {
  let asked = 0;
  const upstream = await serve(t, ({ url = '' }, response) => {
    asked += 1;
    const status = Number(url.slice(1));
    response.writeHead(status, { location: '/elsewhere', ...(status !== 204 && { 'content-length': 2 }) }).end('no');
  });
  const proxy = await startProxy(t, upstream);
  for (const [method, status, body] of [
    ['GET', 503, 'no'],
    ['GET', 302, 'no'],
    ['HEAD', 200, ''],
    ['DELETE', 204, ''],
  ] as const) {
    const response = await fetch(`${proxy.url}/${status}`, { method, redirect: 'manual' });
    const { headers } = response;
    t.same(
      [
        response.status,
        await response.text(),
        ...['location', 'content-length', 'content-type'].map((name) => headers.get(name)),
      ],
      [status, body, '/elsewhere', status === 204 ? null : '2', null],
    );
  }
  t.equal(asked, 4);
});

t.test('on other routes too, a stream passes as it arrives, and a break or a hang-up is passed on', async (t) => {
  const held: ServerResponse[] = [];
  const proxy = await startProxy(t, await serve(t, (_request, response) => held.push(response)));
  const stream = begin(`${proxy.url}/v1/responses/r1?stream=true`, {}, 'GET');
  stream.sent.end();
  (await eventually(() => held[0])).flushHeaders();
  const response = await stream.response;
  held[0]!.write('one');
  t.equal(String((await once(response, 'data'))[0]), 'one');
  held[0]!.destroy();
  await t.rejects(buffer(response), /aborted/);

  const { sent } = begin(`${proxy.url}/v1/files`, {}, 'GET');
  sent.end();
  const closed = once(await eventually(() => held[1]), 'close');
  sent.destroy();
  await t.resolves(closed);
});

t.test("a trial's request is recognised on any route, and behind an offer of h2c", async (t) => {
  const seen: string[] = [];
  const upstream = createServer(async (request, response) => response.end(String(seen.push(await text(request)))));
  const proxy = await startProxy(t, await listening(t, upstream));
  const h2c = { connection: 'Upgrade, HTTP2-Settings', upgrade: 'h2c', 'http2-settings': 'AA' };
  const statusOf = async (path: string, headers: object, body: string, method = 'POST') => {
    const { sent, response } = begin(proxy.url + path, { ...headers, 'content-length': body.length }, method);
    sent.end(body);
    return (await response).statusCode;
  };
  t.equal(await statusOf('/v1/files', {}, MARKER), 400);
  t.equal(await statusOf('/v1/search', {}, MARKER, 'GET'), 400);
  t.equal(await statusOf('/v1/files', { 'content-type': 'multipart/form-data', 'x-siskin-trial': 'x' }, 'file'), 400);
  t.equal(await statusOf('/v1/chat/completions', h2c, MARKER), 400);
  t.equal(await statusOf('/v1/chat/completions', h2c, 'ordinary'), 200);
  t.same(seen, ['ordinary']);
});
