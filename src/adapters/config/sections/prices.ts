import { z } from 'zod';
import { nonBlank, strict } from '../../../base/schema.js';

const perMillion = z.number().min(0);

const price = strict({
  input: perMillion.describe('The price of input tokens.'),
  output: perMillion.describe('The price of output tokens.'),
  cached_input: perMillion
    .optional()
    .describe('The price of input that the provider reads from its cache. By default it is `input`.'),
  cache_write: perMillion
    .optional()
    .describe('The price of input that the provider writes to its cache. By default it is `input`.'),
});

export type Price = z.output<typeof price>;

export const pricesSection = {
  prices: z
    .record(nonBlank, price)
    .default({})
    .describe("US dollars for a million tokens, by a model's name or a glob. These override the built-in table."),
};
