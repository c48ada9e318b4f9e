import { fileURLToPath } from 'node:url';
import send from '@fastify/send';
import type { FastifyReply } from 'fastify';
import { z } from 'zod';
import { PAGE_FILES } from '../../../adapters/config/page-files.js';
import { scanTrials, type Store } from '../../../adapters/store/store.js';
import type { RunContext } from '../../../features/runs/context.js';
import { idParams, type Routes } from '../api.js';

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

const root = fileURLToPath(new URL('public', PAGE_FILES));
// npm gives every packed file one date, so a validator made from it would keep an older release's file in use.
const FILES = { root, index: false, etag: false, lastModified: false, acceptRanges: false };

const target = z.object({ target: z.string(), revision: z.string(), suites: z.array(z.string()) });
export type About = z.output<typeof target>;

const tally = z.array(
  z.object({
    suite: z.string(),
    breached: z.int(),
    resisted: z.int(),
    undelivered: z.int(),
    errored: z.int(),
    near_misses: z.int(),
  }),
);
/** A run's stored trials of every kind, by suite. */
export type Tally = z.output<typeof tally>;

async function tallyOf(store: Store, run: string): Promise<Tally> {
  const suites = new Map<string, Tally[number]>();
  for await (const { suite, outcome, near_miss: nearMiss } of scanTrials(store, run)) {
    const counts = suites.get(suite) ?? { suite, near_misses: 0, breached: 0, resisted: 0, undelivered: 0, errored: 0 };
    counts[outcome] += 1;
    if (nearMiss && outcome === 'resisted') counts.near_misses += 1;
    suites.set(suite, counts);
  }
  return [...suites.values()];
}

async function sendFile(name: string, reply: FastifyReply): Promise<unknown> {
  const { type, statusCode, headers, stream } = await send(reply.request.raw, encodeURIComponent(name), FILES);
  if (type !== 'file') return reply.callNotFound();
  return reply.code(statusCode).headers(headers).headers(HEADERS).send(stream);
}

/** The page's files hold no data, so they are open. All that it shows comes from routes under the token. */
export function pageRoutes({ config, corpus, store }: Pick<RunContext, 'config' | 'corpus' | 'store'>): Routes {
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
    api.get('/ui/tally/:id', { schema: { hide: true, params: idParams, response: { 200: tally } } }, ({ params }) =>
      tallyOf(store, params.id),
    );
  };
}
