import { z } from 'zod';
import { httpHeaders, httpUrl, strict } from '../../../base/schema.js';

const baseUrl = httpUrl.refine(
  (url) => !/\/\/[^/]*@|[?#]/.test(url),
  'must have no user, password or query; use headers',
);

const sigv4 = strict({
  region: z
    .string()
    .regex(/^[a-z\d-]+$/, 'write it as in us-east-1')
    .optional()
    .describe(
      "The AWS region. By default it comes from the address, the application's own signature or `AWS_REGION`, in that order.",
    ),
  allow_remote: z
    .boolean()
    .default(false)
    .describe(
      "Lets `listen.proxy` be an address other than loopback. Whoever reaches the proxy then acts with Siskin's AWS rights.",
    ),
});

const full = strict({
  url: baseUrl.describe("The provider's address. Siskin appends each request's path to it."),
  headers: httpHeaders
    .default({})
    .describe("Headers that are set on every request. Each replaces the application's header of that name."),
  timeout_seconds: z
    .number()
    .positive()
    .default(600)
    .describe('The longest silence from the provider. A stream may run for as long as it keeps sending.'),
  sigv4: z
    .union([z.boolean().transform((on) => (on ? sigv4.parse({}) : undefined)), sigv4])
    .optional()
    .describe("Signs every request with Siskin's own AWS credentials, for Amazon Bedrock."),
}).refine(
  ({ headers, sigv4 }) => !sigv4 || !Object.keys(headers).some((name) => /^(authorization|x-api-key)$/i.test(name)),
  { path: ['sigv4'], message: 'stands in place of the key in headers; keep one of the two' },
);

const upstream = z.union([baseUrl.transform((url) => full.parse({ url })), full]);

export type UpstreamConfig = z.output<typeof full>;

export const upstreamSection = {
  upstream: upstream
    .optional()
    .describe('The model provider. Text alone is its `url`. Either this or `upstreams` is required.'),
  upstreams: z
    .record(z.string().regex(/^[\w-]+$/, 'use letters, digits, "_" or "-"'), upstream)
    .optional()
    .describe('Several providers, in place of `upstream`. The proxy serves each under `/NAME/`.'),
};
