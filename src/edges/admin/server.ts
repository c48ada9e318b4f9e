import swagger from '@fastify/swagger';
import Fastify, { type FastifyBaseLogger, type FastifyError } from 'fastify';
import { jsonSchemaTransform, validatorCompiler, type ZodTypeProvider } from 'fastify-type-provider-zod';
import type { Logger } from 'pino';
import { RequestError, type RefusalKind } from '../../base/errors.js';
import { pathOf } from '../../base/http.js';
import { messageOf } from '../../base/values.js';
import { VERSION } from '../../adapters/config/package-root.js';
import type { Config } from '../../adapters/config/schema.js';
import { WITHOUT_COMPILERS } from '../fastify/options.js';
import { guardAccess } from './access.js';
import type { Api, Routes } from './api.js';
import { enforcingSerializer } from './responses.js';

// An imported baseline is the largest thing that the API takes.
const MAX_BODY_BYTES = 32 * 2 ** 20;

const STATUSES: Record<RefusalKind, number> = {
  invalid: 400,
  forbidden: 403,
  missing: 404,
  conflict: 409,
  busy: 429,
  unavailable: 503,
};

export async function createAdmin(config: Config, routes: readonly Routes[], log: Logger): Promise<Api> {
  const api = Fastify({
    loggerInstance: log.child({}, { level: log.level === 'silent' ? 'silent' : 'warn' }) as FastifyBaseLogger,
    bodyLimit: MAX_BODY_BYTES,
    forceCloseConnections: true,
    ...WITHOUT_COMPILERS,
  }).withTypeProvider<ZodTypeProvider>();
  api.setValidatorCompiler(validatorCompiler);
  api.setSerializerCompiler(enforcingSerializer(log));
  // `curl -d` and `curl -X POST` label JSON as a form, or send none.
  api.removeAllContentTypeParsers();
  api.addContentTypeParser('*', { parseAs: 'string' }, (_request, body, done) => {
    try {
      done(null, body === '' ? undefined : JSON.parse(String(body)));
    } catch (error) {
      done(new RequestError('invalid', `body: it is not JSON: ${messageOf(error)}`));
    }
  });
  api.addHook('onRequest', guardAccess(config.admin));
  api.setNotFoundHandler((request, reply) =>
    reply.code(404).send({ error: `there is no route ${request.method} ${pathOf(request.url)}` }),
  );
  api.setErrorHandler((error: FastifyError, request, reply) => {
    if (error instanceof RequestError) return reply.code(STATUSES[error.kind]).send({ error: error.message });
    if (error.validation) {
      const faults = error.validation.map(
        ({ instancePath, message }) =>
          `${instancePath.slice(1).replaceAll('/', '.') || error.validationContext}: ${message}`,
      );
      return reply.code(400).send({ error: faults.join('; ') });
    }
    if (error.code === 'FST_ERR_CTP_BODY_TOO_LARGE') {
      const bytes = request.routeOptions.bodyLimit;
      const limit = bytes < 2 ** 20 ? `${bytes / 2 ** 10} KiB` : `${bytes / 2 ** 20} MiB`;
      return reply.code(413).send({ error: `body: it is over the limit of ${limit}` });
    }
    if (error.statusCode && error.statusCode < 500) return reply.code(error.statusCode).send({ error: error.message });
    log.error({ err: error }, 'an admin request failed');
    return reply.code(500).send({ error: "an internal error; the sidecar's log has the cause" });
  });
  await api.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Siskin admin API', version: VERSION },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
    transform: jsonSchemaTransform,
  });
  api.get('/openapi.json', { config: { access: 'open' }, schema: { hide: true } }, () => api.swagger());
  for (const plugin of routes) void api.register(plugin);
  return api;
}
