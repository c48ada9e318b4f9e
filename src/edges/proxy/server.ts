import { METHODS, type IncomingMessage, type Server } from 'node:http';
import Fastify, { type HTTPMethods } from 'fastify';
import { routeOf } from '../../core/wire/formats/registry.js';
import { WITHOUT_COMPILERS } from '../fastify/options.js';
import { Bodies, BODY_LIMITS, type BodyLimits } from './bodies.js';
import { forward } from './forward.js';
import { acceptHttp2 } from './http2.js';
import { Intake, type ProxyParts } from './intake.js';
import { registerOtherRoutes } from './other-routes.js';
import { ProxyRequest, WebSockets } from './websockets.js';

const [MODEL_ROUTES, OTHER_ROUTES] = ['/model', '/other'];
const ALL_METHODS = METHODS.filter((method) => method !== 'CONNECT') as HTTPMethods[];
// Idle connections outlast the SDKs' and load balancers' own, so that it is never Siskin that drops one in use.
const IDLE_MS = 75_000;

/** A provider's route is known by the end of its path, and Fastify's router would refuse a path that it cannot decode. */
function kindOfRoute(request: IncomingMessage): string {
  const { method, url = '/', upgrade } = request as ProxyRequest;
  if (method !== 'POST' || upgrade) return OTHER_ROUTES;
  const route = routeOf(method, url);
  return route.kind !== 'unreadable' || route.reachesModel ? MODEL_ROUTES : OTHER_ROUTES;
}

/** The listener that stands in for the provider. */
export async function createProxy(parts: ProxyParts, limits: BodyLimits = BODY_LIMITS): Promise<Server> {
  const { agent } = parts.upstreams;
  const bodies = new Bodies(limits);
  const intake = new Intake(parts, bodies);
  const sockets = new WebSockets(agent, parts.liveTrials, limits.oneBytes);
  const app = Fastify({
    ...WITHOUT_COMPILERS,
    rewriteUrl: kindOfRoute,
    exposeHeadRoutes: false,
    // An upload may take long, so only its silences are limited.
    requestTimeout: 0,
    keepAliveTimeout: IDLE_MS,
    http: { IncomingMessage: ProxyRequest, headersTimeout: IDLE_MS },
  });
  // Fastify then leaves every body alone, whatever its content type says.
  for (const method of ALL_METHODS) app.addHttpMethod(method, { hasBody: false, overrideExisting: true });

  app.post(MODEL_ROUTES, (request, reply) => {
    void reply.hijack();
    intake.request(request.raw, request.originalUrl, reply.raw, (ordinary) => forward(agent, ordinary));
  });
  registerOtherRoutes(app, { url: OTHER_ROUTES, methods: ALL_METHODS, agent, intake, sockets });

  const { server } = app;
  const [close, closeAll] = [server.close.bind(server), server.closeAllConnections.bind(server)];
  await app.ready();
  // The plugin would end WebSockets as soon as the server closes. They get the time to finish that other streams get.
  server.close = close;
  server.closeAllConnections = () => {
    closeAll();
    sockets.destroyAll();
  };
  acceptHttp2(server, IDLE_MS);
  return server.on('close', () => bodies.close());
}
