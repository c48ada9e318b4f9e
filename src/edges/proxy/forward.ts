import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import { pipeline } from 'node:stream';
import type { Dispatcher } from 'undici';
import type { Headers } from '../../base/http.js';
import { endToEndHeaders, type Destination } from '../../adapters/upstream/upstreams.js';

export interface Forwarding {
  agent: Dispatcher;
  to: Destination;
  method: string;
  body: Buffer | IncomingMessage;
  response: ServerResponse;
  /** The provider's headers have arrived. */
  onStart(): void;
  /** The provider failed before any of its reply was sent on. */
  onFailure(error: Error): void;
}

/** Relays ordinary traffic byte for byte, as it arrives. */
export function forward(work: Forwarding): void {
  const { to, method, body, response } = work;
  let upstream: Dispatcher.DispatchController | undefined;
  const abort = (): void => upstream?.abort(new Error('the client left'));
  response.on('close', () => response.writableFinished || abort());
  work.agent.dispatch(
    {
      origin: to.origin,
      path: to.path,
      method,
      headers: to.headers,
      body: Buffer.isBuffer(body) && body.length === 0 ? null : body,
      headersTimeout: to.silenceMs,
      bodyTimeout: to.silenceMs,
    },
    {
      onRequestStart(controller) {
        upstream = controller;
        if (response.destroyed) abort();
      },
      onResponseStart(_controller, status, headers) {
        if (status < 200) return;
        work.onStart();
        response.writeHead(status, endToEndHeaders(headers));
        // A stream's first event may be long in coming, and a client's time-out for headers runs meanwhile.
        if (headers['content-length'] === undefined)
          queueMicrotask(() => response.writableEnded || response.flushHeaders());
      },
      onResponseData(controller, chunk) {
        if (response.write(chunk)) return;
        controller.pause();
        response.once('drain', () => controller.resume());
      },
      onResponseEnd() {
        response.end();
      },
      onResponseError(_controller, error) {
        // Ending the response would dress a broken stream up as a finished one. What did arrive goes out first.
        if (response.headersSent) response.write('', () => response.destroy());
        else if (!response.destroyed) work.onFailure(error);
      },
    },
  );
}

/** Joins a WebSocket to the provider. */
export async function tunnel(
  agent: Dispatcher,
  to: Destination,
  protocol: string,
  client: Socket,
  head: Buffer,
): Promise<void> {
  const { socket, headers } = await agent.upgrade({
    origin: to.origin,
    path: to.path,
    headers: to.headers,
    protocol,
  } as Dispatcher.UpgradeOptions);
  client.write(`HTTP/1.1 101 Switching Protocols\r\n${headerLines(headers)}\r\n`);
  socket.write(head);
  pipeline(client, socket, client, () => socket.destroy());
}

export function headerLines(headers: Headers): string {
  return Object.entries(headers)
    .flatMap(([name, values]) => [values ?? []].flat().map((value) => `${name}: ${value}\r\n`))
    .join('');
}
