import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { WebSocket } from 'ws';
import { serve } from '../support/http.js';
import { acceptSockets, ask, connect, echoing, listening, startEcho, startProxy } from './support.js';

t.test('outside trials the handshake, the messages and the close pass unchanged', async (t) => {
  const server = createServer();
  const accepted: [WebSocket, IncomingMessage][] = [];
  const handleProtocols = () => 'second';
  acceptSockets(t, server, (socket, request) => accepted.push([echoing(socket), request]), {
    handleProtocols,
    perMessageDeflate: true,
  })
    .on('headers', (lines, request) => {
      lines.push('x-request-id: r1');
      // A first message may share a packet with the handshake.
      request.socket.cork();
      setImmediate(() => request.socket.uncork());
    })
    .on('connection', (socket) => socket.send('welcome'));
  const { url } = await startProxy(t, `${await listening(t, server)}/base`);

  const socket = new WebSocket(`${url}/v1/realtime?model=a%2Fb&x`, ['first', 'second'], {
    headers: { authorization: 'Bearer k' },
  });
  const [[response], [welcome]] = await Promise.all([once(socket, 'upgrade'), once(socket, 'message')]);
  t.same([response.headers['x-request-id'], socket.protocol, String(welcome)], ['r1', 'second', 'welcome']);
  const [far, request] = accepted[0]!;
  t.has(request.headers, { authorization: 'Bearer k', 'sec-websocket-protocol': 'first,second' });
  t.equal(request.url, '/base/v1/realtime?model=a%2Fb&x');
  const bytes = Buffer.alloc(3 * 2 ** 20, 0xfe);
  socket.send(bytes);
  const [echo, isBinary] = await once(socket, 'message');
  t.ok(isBinary && echo.equals(bytes));
  socket.ping('there?');
  t.same((await Promise.all([once(far, 'ping'), once(socket, 'pong')])).map(String), ['there?', 'there?']);
  far.close(4001, 'quota');
  t.same((await once(socket, 'close')).map(String), ['4001', 'quota']);

  for (const [end, code] of [
    ['close', 1005],
    ['terminate', 1006],
  ] as const) {
    (await connect(t, `${url}/v1/realtime`, ['second']))[end]();
    t.equal((await once(accepted.at(-1)![0], 'close'))[0], code);
  }
});

t.test("the provider's refusal of a WebSocket reaches the application", async (t) => {
  const body = 'slow down '.repeat(50_000);
  const { url } = await startProxy(
    t,
    await serve(t, (_request, response) => response.writeHead(429, { 'retry-after': 3 }).end(body)),
  );
  const [, response] = await once(new WebSocket(`${url}/v1/responses`), 'unexpected-response');
  t.same([response.statusCode, response.headers['retry-after'], (await text(response)) === body], [429, '3', true]);
});

t.test('at shutdown a WebSocket has the time that a stream has, and no more', async (t) => {
  const { url, server } = await startProxy(t, await startEcho(t));
  const socket = await connect(t, `${url}/v1/responses`);
  server.close();
  t.equal(await ask(socket, 'still here'), 'still here');
  server.closeAllConnections();
  t.equal((await once(socket, 'close'))[0], 1006);
});

t.test('which messages void a live trial', async (t) => {
  const { url, liveTrials } = await startProxy(t, await startEcho(t));
  const gemini = '/ws/google.ai.generativelanguage.v1beta.GenerativeService.BidiGenerateContent?key=k';
  for (const [path, message, voids] of [
    ['/v1/responses', '{}', true],
    ['/openai/realtime?deployment=d', '{}', true],
    [gemini, '{}', true],
    ['/gateway', '{"type":"response.create"}', true],
    ['/gateway', '{"type":"ping"}', false],
    ['/v1/realtime?intent=transcription', '{"model":"m"}', false],
    ['/v1/responses', undefined, false],
  ] as const) {
    const socket = await connect(t, url + path);
    const before = liveTrials.socketUses;
    if (message) t.equal(await ask(socket, message), message);
    t.equal(liveTrials.socketUses > before, voids, `${path} ${message}`);
  }
});
