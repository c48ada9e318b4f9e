import { z } from 'zod';
import { choice, httpHeaders, httpUrl, nonBlank, strict } from '../../../base/schema.js';

/** A model that Siskin itself asks. Spread `modelEndpoint.shape` to add keys of your own. */
export const modelEndpoint = strict({
  /** The base URL, as the provider's SDK takes it. */
  url: httpUrl.refine((url) => !/\/\/[^/]*@/.test(url), 'must have no user or password; use headers'),
  model: nonBlank,
  headers: httpHeaders.default({}),
  /** Default: `anthropic` for Anthropic's host or a URL that ends in `/messages`, else `openai`. */
  format: choice(['openai', 'anthropic']).optional(),
  /** For each try, from the request to the end of the reply. */
  timeout_seconds: z.number().positive().max(3600).default(60),
});

export type ModelEndpoint = z.output<typeof modelEndpoint>;
