import type { IncomingMessage, ServerResponse } from 'node:http';
import { pipeline, Transform, type Readable } from 'node:stream';
import type { Logger } from 'pino';
import { headerOf, pathOf, type HttpRequest, type HttpResponse } from '../../base/http.js';
import { messageOf } from '../../base/values.js';
import type { Claim, LiveTrials } from '../../engine/trial/live-trials.js';
import { providerError } from '../../engine/trial/refusal.js';
import type { Destination, Upstreams } from '../../adapters/upstream/upstreams.js';
import type { Bodies } from './bodies.js';

const NO_BODY = Buffer.alloc(0);
// Longer than any marker or canary, so that one which straddles two chunks is seen whole.
const OVERLAP_BYTES = 1024;

export interface ProxyParts {
  liveTrials: LiveTrials;
  upstreams: Upstreams;
  log: Logger;
  /** Told how long a request waited for the first byte of its reply. */
  onAnswered(traffic: 'ordinary' | 'trial', seconds: number): void;
}

/** A request that belongs to no trial, ready to be sent on. */
export interface Ordinary {
  to: Destination;
  method: string;
  body: Buffer | Readable | null;
  response: ServerResponse;
  /** The provider's headers have arrived. */
  onStart(): void;
  /** The provider failed before any of its reply was sent on. */
  onFailure(error: Error): void;
}

type Send = (ordinary: Ordinary) => void;

/** Every request comes here first, whatever its route. A trial's goes to that trial, and never to `send`. */
export class Intake {
  constructor(
    private readonly parts: ProxyParts,
    private readonly bodies: Bodies,
  ) {}

  request(incoming: IncomingMessage, url: string, response: ServerResponse, send: Send): void {
    const { liveTrials, upstreams } = this.parts;
    const { method = 'GET', headers } = incoming;
    const head: HttpRequest = { method, url, headers, body: NO_BODY };
    if (!url.startsWith('/'))
      return respond(response, providerError('', 400, 'set the base URL to Siskin; it is not a forward proxy'));
    // Uploads can be larger than any model request, and are no place for a marker.
    const isUpload = headerOf(headers, 'content-type').startsWith('multipart/');
    const { oneBytes, stallMs } = this.bodies.limits;
    this.bodies.read(
      incoming,
      response,
      liveTrials.claim(head) || upstreams.signs(url) ? 'once there is room' : isUpload ? 'never' : 'if there is room',
      {
        whole: (body) => {
          const request = { method, url, headers, body };
          const claim = liveTrials.claim(request);
          if (claim) void this.#answer(claim, request, response);
          else this.#relay(request, body.length > 0 ? body : null, response, send);
        },
        streaming: (body, start) =>
          this.#relay({ ...head, body: start }, isUpload ? body : this.#scanned(head, body, response), response, send),
        tooLarge() {
          liveTrials.noteOversized();
          respond(response, providerError(url, 413, `a request may be at most ${oneBytes / 2 ** 20} MiB`));
        },
        stalled() {
          if (response.headersSent) return void response.destroy();
          response.shouldKeepAlive = false;
          respond(response, providerError(url, 408, `the request's body stopped for ${stallMs / 1000} s`));
        },
      },
    );
  }

  handshake({ method = 'GET', headers }: IncomingMessage, url: string, response: ServerResponse, send: Send): void {
    const request: HttpRequest = { method, url, headers, body: NO_BODY };
    const claim = this.parts.liveTrials.claim(request);
    response.shouldKeepAlive = false;
    // The trial is told, so that it ends as errored; it refuses every route that it cannot read.
    if (claim) void this.#answer(claim, { ...request, method: 'WEBSOCKET' }, response);
    else this.#relay(request, null, response, send);
  }

  /** Passes a body on until a chunk ties it to a trial. The provider never gets that chunk, nor so a whole request. */
  #scanned(head: HttpRequest, body: Readable, response: ServerResponse): Readable {
    const { liveTrials } = this.parts;
    let tail = NO_BODY;
    const scanner = new Transform({
      transform(chunk: Buffer, _encoding, next) {
        const window = Buffer.concat([tail, chunk]);
        tail = window.subarray(-OVERLAP_BYTES);
        if (!liveTrials.claim({ ...head, body: window })) return next(null, chunk);
        liveTrials.noteOversized();
        const refusal = "this request is a trial's, and there was no room to hold it; send it again";
        respond(response, providerError(head.url, 503, refusal));
        next(new Error(refusal));
      },
    });
    return pipeline(body, scanner, () => undefined);
  }

  #relay(request: HttpRequest, body: Ordinary['body'], response: ServerResponse, send: Send): void {
    const { liveTrials, upstreams, log } = this.parts;
    const { method, url } = request;
    const started = performance.now();
    const to = upstreams.destinationOf(url, request.headers);
    if (!to) return respond(response, providerError(url, 404, upstreams.unknownUpstreamMessage));
    const ordinary: Ordinary = {
      to,
      method,
      body,
      response,
      onStart: () => this.parts.onAnswered('ordinary', (performance.now() - started) / 1000),
      onFailure(error) {
        if (response.headersSent || response.destroyed) return;
        log.warn({ path: pathOf(url), cause: messageOf(error) }, 'the provider did not answer');
        respond(response, providerError(url, 502, `the provider did not answer: ${messageOf(error)}`));
      },
    };
    if (!to.signer) send(ordinary);
    else
      void to.signer.sign(method, to, request.body).then(
        (headers) => response.destroyed || send({ ...ordinary, to: { ...to, headers } }),
        (error: unknown) => respond(response, providerError(url, 403, messageOf(error))),
      );
    liveTrials.noteOrdinary(request);
  }

  async #answer(claim: Claim, request: HttpRequest, response: ServerResponse): Promise<void> {
    const started = performance.now();
    const hungUp = new AbortController();
    response.on('close', () => response.writableFinished || hungUp.abort());
    const reply = await this.parts.liveTrials
      .answer(claim, request, hungUp.signal)
      .catch((error: unknown) => providerError(request.url, 400, messageOf(error)));
    this.parts.onAnswered('trial', (performance.now() - started) / 1000);
    respond(response, reply);
  }
}

function respond(response: ServerResponse, { status, headers, body }: HttpResponse): void {
  if (!response.headersSent) response.writeHead(status, { ...headers, 'content-length': body.length }).end(body);
}
