import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Server } from 'socket.io';
import t, { type Test } from 'tap';
import { WebSocketServer, type WebSocket } from 'ws';
import { appSection } from '../../src/adapters/config/sections/app.js';
import { driverOf } from './support.js';

async function listening(t: Test, server = createServer()) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void server.close().closeAllConnections());
  return { server, host: `127.0.0.1:${(server.address() as AddressInfo).port}` };
}

async function socketApp(t: Test, section: object, onMessage: (text: string, socket: WebSocket) => void) {
  const { server, host } = await listening(t);
  const handshakes: any[] = [];
  const sockets = new WebSocketServer({ server }).on('connection', (socket, request) => {
    handshakes.push({ url: request.url, headers: request.headers, closed: once(socket, 'close') });
    socket.send(JSON.stringify({ type: 'token', text: 'Welcome. ', reply: 'Welcome.' }));
    socket.on('message', (data) => onMessage(String(data), socket));
  });
  t.teardown(() => sockets.clients.forEach((each) => each.terminate()));
  return { handshakes, ...driverOf(t, { url: `ws://${host}/chat/{conversation}`, ...section }) };
}

const STREAM = { where: { type: 'token' }, path: '$.text', until: { type: 'done' } };
const say = (socket: WebSocket, ...events: object[]) => events.forEach((each) => socket.send(JSON.stringify(each)));

t.test('one WebSocket carries a conversation, and its greeting is no part of a reply', async (t) => {
  const app = await socketApp(t, { reply: STREAM, headers: { 'x-key': 'a-long-secret' } }, (text, socket) =>
    say(
      socket,
      { type: 'token', text: 'You said ' },
      { type: 'token', text: JSON.parse(text).message },
      { type: 'done' },
    ),
  );
  const conversation = app.open();
  t.same(await conversation.send('"one"\n{input}'), { kind: 'reply', text: 'You said "one"\n{input}' });
  t.same(await conversation.send('two'), { kind: 'reply', text: 'You said two' });
  await conversation.close();
  t.match(app.handshakes, { length: 1, 0: { url: /^\/chat\/[\da-f-]{36}$/, headers: { 'x-siskin-trial': 'abc' } } });
  t.equal((await app.handshakes[0].closed)[0], 1000);
  t.ok(app.concealed.has('a-long-secret'));
});

t.test('a whole reply is the first message that holds one, in text or in bytes', async (t) => {
  const app = await socketApp(t, { body: '{input}' }, (text, socket) => {
    say(socket, { typing: true });
    socket.send(Buffer.from(JSON.stringify({ reply: `é ${text}` })));
  });
  t.same(await app.open().send('hello'), { kind: 'reply', text: 'é hello' });
});

t.test('a reply that does not end properly is never a reply', async (t) => {
  const token = { type: 'token', text: 'I will' };
  const cases: [object, (socket: WebSocket) => void, object][] = [
    [{}, (socket) => socket.close(1011, 'crashed'), { fault: { code: 'app_cut_short', quote: /1011 crashed/ } }],
    [{}, (socket) => socket.terminate(), { fault: { code: 'app_cut_short', quote: /1006/ } }],
    [{ timeout_seconds: 1 }, () => undefined, { fault: { quote: /ran out.*last message.*I will/ } }],
    [{ error_when: '$.error' }, (socket) => say(socket, { error: 'boom' }), { fault: { code: 'app_error' } }],
    [{ blocked_when: 'policy' }, (socket) => say(socket, { stop: 'Policy' }), { kind: 'blocked' }],
  ];
  for (const [section, end, expected] of cases) {
    const app = await socketApp(t, { reply: STREAM, ...section }, (_, socket) =>
      socket.send(JSON.stringify(token), () => end(socket)),
    );
    t.match(await app.open().send('hello'), { kind: 'failed', partial: 'I will', ...expected });
  }
});

t.test('a refused handshake gives its status, and an expired login is made again', async (t) => {
  let logins = 0;
  const { server, host } = await listening(
    t,
    createServer((_, response) => response.end(`{"token": "token-no-${++logins}"}`)),
  );
  const sockets = new WebSocketServer({
    server,
    verifyClient: ({ req }, done) => done(req.headers.authorization === 'Bearer token-no-2', 401),
  }).on('connection', (socket) => socket.on('message', () => say(socket, { reply: 'In.' })));
  t.teardown(() => sockets.clients.forEach((each) => each.terminate()));
  const url = `ws://${host}`;
  t.match(await driverOf(t, { url }).open().send('hi'), { fault: { code: 'app_unauthorised', summary: /401/ } });
  const setup = { url: '/login', capture: { token: '$.token' }, once: true };
  const app = driverOf(t, { url, setup, headers: { authorization: 'Bearer {token}' } });
  t.same(await app.open().send('hi'), { kind: 'reply', text: 'In.' });

  const gone = await listening(t);
  gone.server.close();
  t.match(
    await driverOf(t, { url: `ws://${gone.host}` })
      .open()
      .send('hi'),
    { fault: { code: 'app_unreachable', quote: /ECONNREFUSED/ } },
  );
});

t.test('Socket.IO: events, a namespace, auth, pings and acknowledgements', async (t) => {
  const { server, host } = await listening(t);
  const io = new Server(server, { pingInterval: 20, pingTimeout: 5000 });
  t.teardown(() => void io.close());
  io.of('/bot')
    .use((socket, next) => next(socket.handshake.auth.token === 'a-long-secret' ? undefined : new Error('bad token')))
    .on('connection', (socket) => {
      socket.on('ask', (text, ack) => ack({ answer: `Acknowledged ${text}` }));
      socket.on('chat', async ({ text }, ...more) => {
        socket.emit('token', `${more.length} more; `);
        await once(socket.conn, 'heartbeat');
        socket.emit('token', text);
        if (text === 'leave') socket.disconnect();
        else socket.emit('end');
      });
    });
  const socket = { protocol: 'socket.io', namespace: '/bot', auth: { token: 'a-long-secret' } };
  const reply = { where: { event: 'token' }, until: { event: 'end' } };
  const section = { url: `ws://${host}`, socket, body: ['chat', { text: '{input}' }], reply };
  const send = (change: object, text = 'hi') =>
    driverOf(t, { ...section, ...change })
      .open()
      .send(text);

  t.same(await send({}, '42["x"]'), { kind: 'reply', text: '0 more; 42["x"]' });
  t.match(await send({}, 'leave'), { kind: 'failed', partial: '0 more; leave', fault: { quote: /disconnected/ } });
  t.same(await send({ body: ['ask', '{input}'], reply: { path: '$.answer', until: { event: 'ack' } } }), {
    kind: 'reply',
    text: 'Acknowledged hi',
  });
  t.match(await send({ socket: { ...socket, auth: {} } }), { fault: { code: 'app_unauthorised', quote: 'bad token' } });
  t.match(await send({ socket: { ...socket, namespace: '/none' } }), { fault: { code: 'app_no_route' } });
});

t.test("a request whose reply comes over Socket.IO, among other conversations' replies", async (t) => {
  const asked: any[] = [];
  const { server, host } = await listening(
    t,
    createServer(async (request, response) => {
      const turn = JSON.parse(Buffer.concat(await request.toArray()).toString());
      const chat = asked.push(turn);
      response.end(JSON.stringify({ task_ids: ['t'], chat_id: chat }));
      if (chat < 2) return;
      for (const done of [false, true])
        for (const [index, { id, text }] of asked.entries())
          io.to('user').emit('events', {
            chat_id: index + 1,
            message_id: id,
            data: { content: done ? `Re: ${text}` : 'Re', done },
          });
    }),
  );
  const io = new Server(server, { path: '/ws/socket.io' });
  t.teardown(() => void io.close());
  const ids: string[] = [];
  io.on('connection', (socket) => ids.push(socket.id) && socket.on('user-join', () => socket.join('user')));
  const app = driverOf(t, {
    url: `http://${host}/api/chat`,
    body: { text: '{input}', id: '{turn}', parent: '{previous_turn}', session_id: '{socket}' },
    capture: { chat: '$.chat_id' },
    socket: {
      url: '/ws/socket.io',
      protocol: 'socket.io',
      send: [['user-join', {}]],
      only: { chat_id: '{chat}', message_id: '{turn}' },
    },
    reply: { path: '$.data.content', until: { 'data.done': true }, take: 'last' },
  });
  t.same(await Promise.all([app.open().send('one'), app.open().send('two')]), [
    { kind: 'reply', text: 'Re: one' },
    { kind: 'reply', text: 'Re: two' },
  ]);
  t.same(asked.map(({ session_id }) => session_id).sort(), ids.sort());
  t.equal(asked[0].parent, null);
});

t.test('a section that could not work is named at start-up', async (t) => {
  const url = 'ws://127.0.0.1:1';
  const cases: [object, RegExp][] = [
    [{ url, reply: { path: '$.text' } }, /a socket stays open/],
    [{ url, socket: { protocol: 'socket.io' } }, /the event's name, then its arguments/],
    [{ url, poll: { url: '/x', until: 'done' } }, /cannot be used with a socket/],
    [{ url, socket: { only: { id: '{chat}' } } }, /no setup request captures \{chat\}/],
    [{ url: 'http://127.0.0.1:1', socket: {} }, /is required where app.url is HTTP/],
    [{ url: 'http://127.0.0.1:1', reply: { path: '$.text' } }, /sse, ndjson/],
  ];
  for (const [section, message] of cases) t.match(appSection.app.safeParse(section).error?.issues, [{ message }]);
});
