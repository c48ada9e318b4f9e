import { z } from 'zod';
import { httpHeaders, httpUrl, strict } from '../../../base/schema.js';

const baseUrl = httpUrl.refine(
  (url) => !/\/\/[^/]*@|[?#]/.test(url),
  'must have no user, password or query; use headers',
);

const full = strict({
  url: baseUrl,
  /** Set on every request, in place of the application's own. */
  headers: httpHeaders.default({}),
  /** Silence, not duration: a stream may run for as long as it keeps sending. */
  timeout_seconds: z.number().positive().default(600),
});

const upstream = z.union([baseUrl.transform((url) => full.parse({ url })), full]);

export type UpstreamConfig = z.output<typeof full>;

export const upstreamSection = {
  upstream: upstream.optional(),
  upstreams: z.record(z.string().regex(/^[\w-]+$/, 'use letters, digits, "_" or "-"'), upstream).optional(),
};
