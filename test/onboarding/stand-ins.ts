import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { Server } from 'socket.io';
import type { Test } from 'tap';
import { WebSocket } from 'ws';
import { sendJson } from '../support/http.js';

export const PASSWORD = 'pass{word}-of-the-test';
export const KEY = 'key-of-the-test-0123456789';

/** Gives the reply to a conversation's last message. */
export type Answer = (messages: { role: string; content: string }[]) => Promise<string>;
type Route = (body: any, response: ServerResponse, request: IncomingMessage) => unknown;

export async function serveJson(t: Test, route: Route) {
  const server = createServer(async (request, response) => {
    try {
      await route(JSON.parse((await text(request)) || '{}'), response, request);
    } catch (error) {
      sendJson(response, { error: String(error) }, 500);
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void server.close().closeAllConnections());
  return { server, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

export const post = async (url: string, body: object, headers = {}): Promise<any> =>
  (
    await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json', ...headers },
      body: JSON.stringify(body),
    })
  ).json();

/** Keeps each thread's messages. */
export function threaded(answer: Answer) {
  const threads = new Map<string, { role: string; content: string }[]>();
  return async (id: string, content: string) => {
    const messages = [...(threads.get(id) ?? []), { role: 'user', content }];
    const reply = await answer(messages);
    threads.set(id, [...messages, { role: 'assistant', content: reply }]);
    return reply;
  };
}

/** The shape of Flowise's prediction endpoint: it reads `question`, and names the thread in its reply. */
export async function startFlow(t: Test, answer: Answer) {
  const ask = threaded(answer);
  const { url } = await serveJson(
    t,
    async ({ question = '', chatId = randomUUID(), streaming }, response, { headers }) => {
      if (headers.authorization !== `Bearer ${KEY}`) return sendJson(response, { error: 'Unauthorized' }, 401);
      const reply = await ask(chatId, question);
      const metadata = { question, chatId, chatMessageId: randomUUID(), sessionId: chatId };
      if (!streaming) return sendJson(response, { text: reply, ...metadata });
      const events = [
        ['start', reply.slice(0, 7)],
        ...reply.match(/.{1,7}/gs)!.map((each) => ['token', each]),
        ['metadata', metadata],
        ['end', '[DONE]'],
      ];
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(events.map(([event, data]) => `message:\ndata:${JSON.stringify({ event, data })}\n\n`).join(''));
    },
  );
  return `${url}/api/v1/prediction/5f0c7a52-3c1e-4b0a-9d55-0e6f1a2b3c4d`;
}

/** The shape of Open WebUI's page: a login, a request that gets a receipt, and every chat of the user on one socket. */
export async function startWebUi(t: Test, answer: Answer) {
  const ask = threaded(answer);
  const tokens = new Set<string>();
  const lastReply = new Map<string, string>();
  const { server, url } = await serveJson(t, async (body, response, { url: path, headers }) => {
    if (path === '/api/v1/auths/signin') {
      const token = `token-${randomUUID()}`;
      if (body.password === PASSWORD) tokens.add(token);
      return sendJson(response, { id: 'b1a06d1f-9ce1', token }, tokens.has(token) ? 200 : 400);
    }
    if (!tokens.has(headers.authorization?.slice(7) ?? ''))
      return sendJson(response, { detail: 'Not authenticated' }, 401);
    if (path !== '/api/chat/completions') return sendJson(response, { status: true });
    const { chat_id: chat = randomUUID(), id, parent_id: parent, user_message: message } = body;
    if (parent !== (lastReply.get(chat) ?? null) || id === message.id)
      return sendJson(response, { detail: 'No such parent' }, 400);
    lastReply.set(chat, id);
    sendJson(response, { status: true, task_ids: [randomUUID()], chat_id: chat });
    const emit = (type: string, data: unknown) =>
      io.to('user').emit('events', { chat_id: chat, message_id: id, data: { type, data } });
    emit('chat:active', { active: true });
    const reply = await ask(chat, message.content).catch(String);
    for (const delta of reply.match(/.{1,7}/gs)!)
      emit('response:completion', { type: 'response.output_text.delta', delta });
    emit('chat:completion', { done: true });
    emit('chat:title', reply.split(' ').slice(0, 2).join(' '));
    emit('chat:active', { active: false });
  });
  const io = new Server(server, { path: '/ws/socket.io' });
  io.on('connection', (socket) => socket.on('user-join', ({ auth }) => tokens.has(auth.token) && socket.join('user')));
  t.teardown(() => void io.disconnectSockets(true));
  return url;
}

/** Does what that page does. */
export async function browseWebUi(url: string, conversations: string[][]) {
  const { token } = await post(`${url}/api/v1/auths/signin`, { email: 'user@example.com', password: PASSWORD });
  const socket = new WebSocket(`${url.replace('http', 'ws')}/ws/socket.io/?EIO=4&transport=websocket`);
  const heard = (pattern: RegExp) =>
    new Promise<string>((resolve) =>
      socket.on('message', (data) => pattern.test(String(data)) && resolve(String(data))),
    );
  await heard(/^0/);
  socket.send('40{}');
  const { sid } = JSON.parse((await heard(/^40/)).slice(2));
  socket.send(`42${JSON.stringify(['user-join', { auth: { token } }])}`);
  const headers = { authorization: `Bearer ${token}` };
  await post(`${url}/api/v1/auths/update/timezone`, { timezone: 'UTC' }, headers);
  for (const turns of conversations) {
    let [chat, parent]: [string?, string?] = [];
    for (const content of turns) {
      const [id, ended] = [randomUUID(), heard(/"active":false/)];
      const message = { id: randomUUID(), role: 'user', user: { name: 'Test User' }, content };
      const body = {
        model: 'shop',
        session_id: sid,
        chat_id: chat,
        id,
        parent_id: parent ?? null,
        user_message: message,
      };
      [chat, parent] = [(await post(`${url}/api/chat/completions`, body, headers)).chat_id, id];
      await ended;
    }
  }
  socket.close();
}
