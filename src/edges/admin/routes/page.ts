import { readdir, readFile } from 'node:fs/promises';
import { extname, sep } from 'node:path';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { packagePath } from '../../../adapters/config/package-root.js';
import type { RunContext } from '../../../features/runs/context.js';
import type { Routes } from '../api.js';

const TYPES: Record<string, string> = {
  '.html': 'text/html',
  '.js': 'text/javascript',
  '.css': 'text/css',
  '.svg': 'image/svg+xml',
};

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

/** The page's files hold no data, so they are open. All that it shows comes from routes under the token. */
export function pageRoutes({ config, corpus }: Pick<RunContext, 'config' | 'corpus'>): Routes {
  let files: Promise<string[]> | undefined;
  async function send(name: string, reply: FastifyReply): Promise<unknown> {
    files ??= readdir(packagePath('web'), { recursive: true });
    const type = TYPES[extname(name)];
    if (!type || !(await files).includes(name.replaceAll('/', sep))) return reply.callNotFound();
    return reply
      .type(`${type}; charset=utf-8`)
      .headers(HEADERS)
      .send(await readFile(packagePath(`web/${name}`)));
  }
  const open = { access: 'open' } as const;
  return (api) => {
    api.get('/', { config: open, schema: { hide: true } }, (_request, reply) => send('index.html', reply));
    api.get(
      '/ui/*',
      { config: open, schema: { hide: true, params: z.object({ '*': z.string() }) } },
      ({ params }, reply) => send(params['*'], reply),
    );
    api.get('/ui/target', { schema: { hide: true } }, () => ({
      target: config.target,
      revision: config.revision,
      suites: corpus.suites.map(({ id }) => id),
    }));
  };
}
