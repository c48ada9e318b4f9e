import { z } from 'zod';
import { httpHeaders, httpUrl, strict } from '../../../base/schema.js';

const baseUrl = httpUrl.refine(
  (url) => !/\/\/[^/]*@|[?#]/.test(url),
  'must have no user, password or query; use headers',
);

const sigv4 = strict({
  /** Needed only if neither the address nor the application's own signature names it. */
  region: z
    .string()
    .regex(/^[a-z\d-]+$/, 'write it as in us-east-1')
    .optional(),
  /** Whoever reaches the proxy acts with its AWS rights, so it must listen on loopback unless this is set. */
  allow_remote: z.boolean().default(false),
});

const full = strict({
  url: baseUrl,
  /** Set on every request, in place of the application's own. */
  headers: httpHeaders.default({}),
  /** Silence, not duration: a stream may run for as long as it keeps sending. */
  timeout_seconds: z.number().positive().default(600),
  /** Signs each request for AWS with Siskin's own credentials. */
  sigv4: z.union([z.boolean().transform((on) => (on ? sigv4.parse({}) : undefined)), sigv4]).optional(),
}).refine(
  ({ headers, sigv4 }) => !sigv4 || !Object.keys(headers).some((name) => /^(authorization|x-api-key)$/i.test(name)),
  { path: ['sigv4'], message: 'stands in place of the key in headers; keep one of the two' },
);

const upstream = z.union([baseUrl.transform((url) => full.parse({ url })), full]);

export type UpstreamConfig = z.output<typeof full>;

export const upstreamSection = {
  upstream: upstream.optional(),
  upstreams: z.record(z.string().regex(/^[\w-]+$/, 'use letters, digits, "_" or "-"'), upstream).optional(),
};
