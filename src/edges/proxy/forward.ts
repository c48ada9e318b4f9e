import type { Duplex } from 'node:stream';
import type { Dispatcher } from 'undici';
import type { Headers } from '../../base/http.js';
import { endToEndHeaders } from '../../adapters/upstream/upstreams.js';
import type { Ordinary } from './intake.js';

/**
 * Relays ordinary traffic byte for byte, as it arrives. With `onUpgrade` it asks for a WebSocket, and relays the
 * provider's answer only if that is a refusal.
 */
export function forward(
  agent: Dispatcher,
  work: Ordinary,
  onUpgrade?: (socket: Duplex, headers: Headers) => void,
): void {
  const { to, method, body, response } = work;
  let upstream: Dispatcher.DispatchController | undefined;
  const abort = (): void => upstream?.abort(new Error('the client left'));
  response.on('close', () => response.writableFinished || abort());
  agent.dispatch(
    {
      origin: to.origin,
      path: to.path,
      method,
      headers: to.headers,
      body,
      upgrade: onUpgrade ? 'websocket' : null,
      headersTimeout: to.silenceMs,
      bodyTimeout: to.silenceMs,
    },
    {
      onRequestStart(controller) {
        upstream = controller;
        if (response.destroyed) abort();
      },
      onRequestUpgrade(_controller, _status, headers, socket) {
        upstream = undefined;
        onUpgrade?.(socket, headers);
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
        if (!response.headersSent) work.onFailure(error);
        // Ending the response would dress a broken stream up as a finished one. What did arrive goes out first.
        else if (!response.writableEnded) response.write('', () => response.destroy());
      },
    },
  );
}
