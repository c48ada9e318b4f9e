import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { pipeline, type Duplex, type Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import type { Dispatcher } from 'undici';
import * as ws from 'ws';
import { UserError } from '../../../base/errors.js';
import { headerOf, type Headers } from '../../../base/http.js';
import { messageOf } from '../../../base/values.js';
import { endToEndHeaders } from '../../../adapters/upstream/upstreams.js';
import type { Visit } from './visits.js';

const MOST_BYTES = 4 * 2 ** 20;
const MOST_IN_ALL = 128 * 2 ** 20;
const ASSET = /javascript|css|wasm|^(image|font|audio|video)\//;

// The package exports its parser of frames, and its types leave that out.
const { Receiver } = ws as unknown as { Receiver: new (options: object) => Writable };

export interface Watcher {
  /** The application's address, through the watcher. */
  url: string;
  visits: Visit[];
  close(): Promise<void>;
}

/** Stands in front of the application on this host, and keeps what passes: requests, responses and sockets' messages. */
export async function watchEndpoint(appUrl: string, port: number, agent: Dispatcher): Promise<Watcher> {
  const target = new URL(appUrl.replace(/^ws/i, 'http'));
  const visits: Visit[] = [];
  const connections = new Set<Duplex>();
  let kept = 0;
  const hasRoom = (size: number): boolean => (kept += size) <= MOST_IN_ALL;

  function begin({ method = 'GET', url = '/', headers: given }: IncomingMessage): Visit | undefined {
    // Another name for this port would be a web page's way to the application.
    if (!/^(127\.0\.0\.1|localhost):\d+$/.test(given.host ?? '') || !url.startsWith('/')) return undefined;
    const own = `http://${given.host}`;
    const {
      host: _host,
      'accept-encoding': _coding,
      'sec-websocket-extensions': _extensions,
      expect: _expect,
      ...rest
    } = endToEndHeaders(given);
    const headers = Object.fromEntries(
      Object.keys(rest).map((name) => {
        const value = headerOf(rest, name);
        return [
          name,
          /^(origin|referer)$/.test(name) && `${value}/`.startsWith(`${own}/`)
            ? target.origin + value.slice(own.length)
            : value,
        ];
      }),
    );
    return {
      at: performance.now(),
      method,
      url: target.origin + url,
      headers,
      body: '',
      status: 0,
      replyHeaders: {},
      reply: '',
    };
  }

  async function relay(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const visit = begin(request);
    if (!visit) return void response.writeHead(421).end();
    const left = new AbortController();
    response.on('close', () => response.writableFinished || left.abort());
    const body = await buffer(request);
    const { method, headers } = visit;
    const answer = await agent.request({
      origin: target.origin,
      path: request.url ?? '/',
      method,
      headers,
      body: body.length > 0 ? body : null,
      signal: left.signal,
    });
    Object.assign(visit, { status: answer.statusCode, replyHeaders: answer.headers });
    if (
      !ASSET.test(headerOf(answer.headers, 'content-type')) &&
      body.length <= MOST_BYTES &&
      hasRoom(body.length + 1000)
    ) {
      visits.push(Object.assign(visit, { body: body.toString() }));
      const decoder = new TextDecoder();
      answer.body.on('data', (chunk: Buffer) => {
        visit.endedAt = performance.now();
        if (visit.reply.length < MOST_BYTES && hasRoom(chunk.length))
          visit.reply += decoder.decode(chunk, { stream: true });
      });
    }
    response.writeHead(answer.statusCode, forBrowser(answer.headers, target.origin)).flushHeaders();
    pipeline(answer.body, response, () => undefined);
  }

  async function upgrade(request: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const visit = begin(request);
    if (!visit) return void client.destroy();
    const { headers, socket } = await agent.upgrade({
      origin: target.origin,
      path: request.url ?? '/',
      headers: visit.headers,
      protocol: 'websocket',
    } as Dispatcher.UpgradeOptions);
    const frames: NonNullable<Visit['frames']> = [];
    visits.push(Object.assign(visit, { status: 101, replyHeaders: headers, frames }));
    const lines = Object.entries(headers).flatMap(([name, value]) =>
      [value ?? []].flat().map((each) => `${name}: ${each}\r\n`),
    );
    client.write(`HTTP/1.1 101 Switching Protocols\r\n${lines.join('')}\r\n`);
    client.unshift(head);
    for (const [from, to, sent] of [
      [client, socket, true],
      [socket, client, false],
    ] as const) {
      const receiver = new Receiver({ isServer: sent, maxPayload: MOST_BYTES });
      receiver.on(
        'message',
        (data: Buffer) =>
          hasRoom(data.length + 100) && frames.push({ at: performance.now(), sent, text: data.toString() }),
      );
      receiver.on('error', () => undefined);
      // It unmasks in place, so it gets a copy.
      from.on('data', (chunk: Buffer) => receiver.writable && receiver.write(Buffer.from(chunk)));
      pipeline(from, to, () => to.destroy());
    }
  }

  const server = createServer({ requestTimeout: 0 }, (request, response) => {
    relay(request, response).catch((error: unknown) => {
      if (response.headersSent) response.destroy();
      else
        response
          .writeHead(502, { 'content-type': 'text/plain' })
          .end(`Siskin cannot reach ${target.origin}: ${messageOf(error)}\n`);
    });
  });
  server.on('upgrade', (request: IncomingMessage, client: Duplex, head: Buffer) => {
    connections.add(client.on('error', () => undefined).on('close', () => connections.delete(client)));
    upgrade(request, client, head).catch(() => client.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening').catch((error: unknown) => {
    throw new UserError(`cannot listen on port ${port}, so give another --watch-port: ${messageOf(error)}`);
  });
  const scheme = /^ws/i.test(appUrl) ? 'ws' : 'http';
  return {
    url: `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}${target.pathname}`,
    visits,
    async close() {
      server.close().closeAllConnections();
      for (const connection of connections) connection.destroy();
      await once(server, 'close');
    },
  };
}

/** Keeps a browser at the watcher, and lets it keep cookies that were meant for the application's own host. */
function forBrowser(given: Headers, origin: string): Headers {
  const { location, 'set-cookie': cookies, 'strict-transport-security': _hsts, ...rest } = endToEndHeaders(given);
  const place = headerOf({ location }, 'location');
  return {
    ...rest,
    ...(place && { location: place.startsWith(`${origin}/`) ? place.slice(origin.length) : place }),
    ...(cookies && { 'set-cookie': [cookies].flat().map((line) => line.replace(/; *domain=[^;]*/i, '')) }),
  };
}
