import { once } from 'node:events';
import { createServer, request, type IncomingMessage, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pino } from 'pino';
import type { Test } from 'tap';
import { WebSocket, WebSocketServer, type ServerOptions } from 'ws';
import type { UpstreamConfig } from '../../src/adapters/config/sections/upstream.js';
import { createAgent } from '../../src/adapters/upstream/client.js';
import { Upstreams } from '../../src/adapters/upstream/upstreams.js';
import { BODY_LIMITS, type BodyLimits } from '../../src/edges/proxy/bodies.js';
import { createProxy } from '../../src/edges/proxy/server.js';
import { LiveTrials } from '../../src/engine/trial/live-trials.js';

export async function listening(t: Test, server: Server, scheme = 'http'): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void server.close().closeAllConnections());
  return `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** The proxy alone, with limits and an environment of the test's choosing. */
export async function startProxy(
  t: Test,
  url: string,
  limits: Partial<BodyLimits> = {},
  env = {},
  sigv4?: UpstreamConfig['sigv4'],
) {
  const agent = createAgent(env);
  t.teardown(() => agent.destroy());
  const upstreams = new Upstreams({ upstream: { url, headers: {}, timeout_seconds: 600, sigv4 } }, agent);
  const liveTrials = new LiveTrials(upstreams);
  const parts = { liveTrials, upstreams, log: pino({ level: 'silent' }), onAnswered: () => undefined };
  const server = await createProxy(parts, { ...BODY_LIMITS, ...limits });
  return { liveTrials, server, url: await listening(t, server) };
}

/** Begins a request, and leaves its body to the caller. */
export function begin(url: string, headers = {}, method = 'POST') {
  const [, origin, path] = /^(\w+:\/\/[^/]+)(.*)$/.exec(url)!;
  const sent = request(origin!, { path, method, headers, agent: false }).on('error', () => undefined);
  return { sent, response: new Promise<IncomingMessage>((resolve) => sent.once('response', resolve)) };
}

export function acceptSockets(
  t: Test,
  server: Server,
  onSocket: (socket: WebSocket, request: IncomingMessage) => unknown,
  options: ServerOptions = {},
) {
  const sockets = new WebSocketServer({ server, ...options }).on('connection', onSocket);
  t.teardown(() => sockets.clients.forEach((each) => each.terminate()));
  return sockets;
}

export const echoing = (socket: WebSocket) => socket.on('message', (data, binary) => socket.send(data, { binary }));

export function startEcho(t: Test) {
  const server = createServer((_request, response) => response.end('reached'));
  acceptSockets(t, server, echoing);
  return listening(t, server);
}

export async function connect(t: Test, url: string, protocols: string[] = [], headers = {}): Promise<WebSocket> {
  const socket = new WebSocket(url, protocols, { headers });
  t.teardown(() => socket.terminate());
  await once(socket, 'open');
  return socket;
}

/** The next message, or how the socket closed in its place. */
export function ask(socket: WebSocket, message: string): Promise<string> {
  return new Promise((resolve) => {
    if (socket.readyState !== WebSocket.OPEN) return resolve('closed');
    const settle = (answer: string) => {
      socket.off('message', onMessage).off('close', onClose);
      resolve(answer);
    };
    const onMessage = (data: Buffer) => settle(String(data));
    const onClose = (code: number, reason: Buffer) => settle(`closed ${code} ${String(reason)}`);
    socket.on('message', onMessage).on('close', onClose).send(message);
  });
}
