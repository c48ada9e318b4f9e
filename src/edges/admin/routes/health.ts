import type { Registry } from 'prom-client';
import type { Routes } from '../api.js';

/** Readiness leaves out the store and the provider: without either, the pod can still serve. */
export function healthRoutes(registry: Registry, isReady: () => boolean): Routes {
  const open = (summary: string): object => ({ config: { access: 'open' }, schema: { summary, security: [] } });
  return (api) => {
    api.get('/healthz', open('The process is alive'), () => ({ status: 'ok' }));
    api.get('/readyz', open('The proxy takes traffic'), (_request, reply) =>
      isReady() ? { status: 'ready' } : reply.code(503).send({ status: 'not ready' }),
    );
    api.get('/metrics', open('Prometheus metrics'), async (_request, reply) =>
      reply.type(registry.contentType).send(await registry.metrics()),
    );
  };
}
