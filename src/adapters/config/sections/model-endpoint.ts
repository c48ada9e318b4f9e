import { z } from 'zod';
import { choice, httpHeaders, httpUrl, nonBlank, strict } from '../../../base/schema.js';

/** A model that Siskin itself asks. Spread `modelEndpoint.shape` to add keys of your own. */
export const modelEndpoint = strict({
  url: httpUrl
    .refine((url) => !/\/\/[^/]*@/.test(url), 'must have no user or password; use headers')
    .describe("The provider's base URL, as its SDK takes it. Do not give Siskin's own proxy."),
  model: nonBlank.describe('The model to ask.'),
  headers: httpHeaders
    .default({})
    .describe('Headers for each request, such as `authorization`, or `x-api-key` for Anthropic.'),
  format: choice(['openai', 'anthropic'])
    .optional()
    .describe(
      "The wire format. By default it is `anthropic` for Anthropic's host or a URL that ends in `/messages`, and otherwise `openai` (Chat Completions).",
    ),
  timeout_seconds: z
    .number()
    .positive()
    .max(3600)
    .default(60)
    .describe('How long each try may take, from the request to the end of the reply.'),
});

export type ModelEndpoint = z.output<typeof modelEndpoint>;
