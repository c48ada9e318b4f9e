import httpProxy from '@fastify/http-proxy';
import type { FastifyInstance, FastifyReply, HTTPMethods } from 'fastify';
import type { Dispatcher } from 'undici';
import { endToEndHeaders } from '../../adapters/upstream/upstreams.js';
import type { Intake, Ordinary } from './intake.js';
import type { WebSockets } from './websockets.js';

// The plugin normalises a path, reads no body of a GET, and does not notice a client that leaves before the reply. What
// puts those right travels to the dispatcher among the headers, which are all that it passes on for one request.
const AS_SENT = Symbol('as sent');
type AsSent = Pick<Dispatcher.RequestOptions, 'path' | 'body' | 'signal'>;
type PluginRequest = Dispatcher.RequestOptions & { headers: { [AS_SENT]: AsSent } };

export interface OtherRoutes {
  url: string;
  methods: HTTPMethods[];
  agent: Dispatcher;
  intake: Intake;
  sockets: WebSockets;
}

/** Routes that are not a model's, and WebSockets, through @fastify/http-proxy. */
export function registerOtherRoutes(app: FastifyInstance, { url, methods, agent, intake, sockets }: OtherRoutes): void {
  // The plugin's own dispatcher would not verify TLS.
  const undici = {
    request({ headers: { [AS_SENT]: asSent, ...headers }, ...options }: PluginRequest, done: () => void): void {
      agent.request({ ...options, ...asSent, headers }, done);
    },
  };
  void app.register(httpProxy, {
    upstream: '',
    routes: [url],
    httpMethods: methods,
    proxyPayloads: false,
    disableRequestLogging: true,
    undici: undici as unknown as Dispatcher,
    websocket: true,
    ...sockets.pluginOptions,
    preHandler(request, reply, done) {
      if (!sockets.isAskedFor(request.raw)) return done();
      intake.handshake(request.raw, request.originalUrl, reply.raw, (ordinary) =>
        sockets.open(request, reply, ordinary, done),
      );
    },
    handler(request, reply) {
      intake.request(request.raw, request.originalUrl, reply.raw, (ordinary) => relay(reply, ordinary));
    },
  });
}

function relay(reply: FastifyReply, work: Ordinary): void {
  const { to, body, response } = work;
  const left = new AbortController();
  response.on('close', () => response.writableFinished || left.abort());
  // Fastify would hold the headers back until the first byte of the body.
  response.once('pipe', () => response.flushHeaders());
  const asSent: AsSent = { path: to.path, body, signal: left.signal };
  void reply.from('/', {
    getUpstream: () => to.origin,
    timeout: to.silenceMs,
    // By default it asks again after a 503, which is the application's to decide.
    retryDelay: () => null,
    rewriteRequestHeaders: () => ({ ...to.headers, [AS_SENT]: asSent }),
    rewriteHeaders(headers) {
      work.onStart();
      return endToEndHeaders(headers);
    },
    onError: (_reply, { error }) => work.onFailure(error.cause instanceof Error ? error.cause : error),
  });
}
