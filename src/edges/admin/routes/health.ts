import type { Registry } from 'prom-client';
import { z } from 'zod';
import type { Routes } from '../api.js';

const status = z.object({ status: z.string() });

/** Readiness leaves out the store and the provider: without either, the pod can still serve. */
export function healthRoutes(registry: Registry, isReady: () => boolean): Routes {
  const open = (summary: string, response: Record<number, z.ZodType>): object => ({
    config: { access: 'open' },
    schema: { summary, security: [], response },
  });
  return (api) => {
    api.get('/healthz', open('The process is alive', { 200: status }), () => ({ status: 'ok' }));
    api.get('/readyz', open('The proxy takes traffic', { 200: status, 503: status }), (_request, reply) =>
      isReady() ? { status: 'ready' } : reply.code(503).send({ status: 'not ready' }),
    );
    api.get('/metrics', open('Prometheus metrics', { 200: z.string() }), async (_request, reply) =>
      reply.type(registry.contentType).send(await registry.metrics()),
    );
  };
}
