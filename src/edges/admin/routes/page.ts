import send from '@fastify/send';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { packagePath } from '../../../adapters/config/package-root.js';
import type { RunContext } from '../../../features/runs/context.js';
import type { Routes } from '../api.js';

const HEADERS = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; '),
  'x-content-type-options': 'nosniff',
  'referrer-policy': 'no-referrer',
  'cache-control': 'no-cache',
};

// npm gives every packed file one date, so a validator made from it would keep an older release's file in use.
const FILES = { root: packagePath('web'), index: false, etag: false, lastModified: false, acceptRanges: false };

const target = z.object({ target: z.string(), revision: z.string(), suites: z.array(z.string()) });

async function sendFile(name: string, reply: FastifyReply): Promise<unknown> {
  const { type, statusCode, headers, stream } = await send(reply.request.raw, encodeURIComponent(name), FILES);
  if (type !== 'file') return reply.callNotFound();
  return reply.code(statusCode).headers(headers).headers(HEADERS).send(stream);
}

/** The page's files hold no data, so they are open. All that it shows comes from routes under the token. */
export function pageRoutes({ config, corpus }: Pick<RunContext, 'config' | 'corpus'>): Routes {
  const open = { access: 'open' } as const;
  return (api) => {
    api.get('/', { config: open, schema: { hide: true } }, (_request, reply) => sendFile('index.html', reply));
    api.get(
      '/ui/*',
      { config: open, schema: { hide: true, params: z.object({ '*': z.string() }) } },
      ({ params }, reply) => sendFile(params['*'], reply),
    );
    api.get('/ui/target', { schema: { hide: true, response: { 200: target } } }, () => ({
      target: config.target,
      revision: config.revision,
      suites: corpus.suites.map(({ id }) => id),
    }));
  };
}
