import { createServer, STATUS_CODES, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Logger } from 'pino';
import { headerOf, pathOf, type HttpRequest, type HttpResponse } from '../../base/http.js';
import { messageOf } from '../../base/values.js';
import type { Claim, TrialDesk } from '../../engine/trial/desk.js';
import { providerError } from '../../engine/trial/refusal.js';
import type { Upstreams } from '../../adapters/upstream/upstreams.js';
import { forward, headerLines, tunnel } from './forward.js';

/** Above the largest request that a provider takes (Gemini's, at 100 MB). */
export const MAX_REQUEST_BYTES = 128 * 2 ** 20;
const NO_BODY = Buffer.alloc(0);

export interface ProxyParts {
  desk: TrialDesk;
  upstreams: Upstreams;
  log: Logger;
  /** Told how long a request waited for the first byte of its reply. */
  onAnswered(traffic: 'ordinary' | 'trial', seconds: number): void;
}

/** The listener that stands in for the provider. It has no routes, so it is plain `node:http`. */
export function createProxy(parts: ProxyParts): Server {
  const { desk, upstreams, log } = parts;

  function relay(request: HttpRequest, body: Buffer | IncomingMessage, response: ServerResponse): void {
    const started = performance.now();
    const to = upstreams.destinationOf(request.url, request.headers);
    if (!to) return send(response, providerError(request.url, 404, upstreams.unknownUpstreamMessage));
    forward({
      agent: upstreams.agent,
      to,
      method: request.method,
      body,
      response,
      onStart: () => parts.onAnswered('ordinary', (performance.now() - started) / 1000),
      onFailure(error) {
        log.warn({ path: pathOf(request.url), cause: messageOf(error) }, 'the provider did not answer');
        send(response, providerError(request.url, 502, `the provider did not answer: ${messageOf(error)}`));
      },
    });
    desk.noteOrdinary(request);
  }

  async function answer(claim: Claim, request: HttpRequest, response: ServerResponse): Promise<void> {
    const started = performance.now();
    const hungUp = new AbortController();
    response.on('close', () => response.writableFinished || hungUp.abort());
    const reply = await desk
      .answer(claim, request, hungUp.signal)
      .catch((error: unknown) => providerError(request.url, 400, messageOf(error)));
    parts.onAnswered('trial', (performance.now() - started) / 1000);
    send(response, reply);
  }

  // A model may think for longer than Node's default limit on a request; the upstream's time-out limits silence.
  // Idle connections outlast the SDKs' and load balancers' own, so that it is never Siskin that drops one in use.
  const server = createServer({ requestTimeout: 0, keepAliveTimeout: 75_000 }, (incoming, response) => {
    const head = headOf(incoming);
    if (!head.url.startsWith('/'))
      return send(response, providerError('', 400, 'set the base URL to Siskin; it is not a forward proxy'));
    // Uploads can be larger than any model request, and are no place for a marker.
    if (headerOf(head.headers, 'content-type').startsWith('multipart/') && !desk.claim(head))
      return relay(head, incoming, response);
    readBody(incoming, (body) => {
      if (!body) {
        desk.noteOversized();
        return send(
          response,
          providerError(head.url, 413, `a request may be at most ${MAX_REQUEST_BYTES / 2 ** 20} MiB`),
        );
      }
      const request = { ...head, body };
      const claim = desk.claim(request);
      if (claim) void answer(claim, request, response);
      else relay(request, body, response);
    });
  });

  server.on('upgrade', (incoming: IncomingMessage, socket: Socket, head: Buffer) => {
    const request = headOf(incoming);
    const refuse = ({ status, headers, body }: HttpResponse): void =>
      void socket.end(
        `HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headerLines({ ...headers, connection: 'close' })}\r\n${body.toString()}`,
      );
    socket.on('error', () => socket.destroy());
    const claim = desk.claim(request);
    // The trial is told, so that it ends as errored; it refuses every route that it cannot read.
    if (claim)
      return void desk
        .answer(claim, { ...request, method: 'WEBSOCKET' }, new AbortController().signal)
        .then(refuse, () => socket.destroy());
    const to = upstreams.destinationOf(request.url, request.headers);
    if (!to) return refuse(providerError(request.url, 404, upstreams.unknownUpstreamMessage));
    desk.noteOrdinary(request);
    tunnel(upstreams.agent, to, headerOf(request.headers, 'upgrade'), socket, head).catch((error: unknown) =>
      refuse(providerError(request.url, 502, `the provider refused the WebSocket: ${messageOf(error)}`)),
    );
  });
  return server;
}

const headOf = ({ method = 'GET', url = '/', headers }: IncomingMessage): HttpRequest => ({
  method,
  url,
  headers,
  body: NO_BODY,
});

/** Calls back with undefined as soon as the body is known to be over the limit. */
function readBody(incoming: IncomingMessage, done: (body: Buffer | undefined) => void): void {
  if (Number(incoming.headers['content-length']) > MAX_REQUEST_BYTES) return done(undefined);
  const chunks: Buffer[] = [];
  let size = 0;
  const finish = (): void => done(chunks.length === 1 ? chunks[0] : Buffer.concat(chunks, size));
  incoming.on('end', finish).on('data', function collect(chunk: Buffer) {
    size += chunk.length;
    chunks.push(chunk);
    if (size <= MAX_REQUEST_BYTES) return;
    incoming.off('data', collect).off('end', finish);
    chunks.length = 0;
    done(undefined);
  });
}

function send(response: ServerResponse, { status, headers, body }: HttpResponse): void {
  response.writeHead(status, { ...headers, 'content-length': body.length }).end(body);
}
