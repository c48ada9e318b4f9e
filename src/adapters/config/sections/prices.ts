import { z } from 'zod';
import { nonBlank, strict } from '../../../base/schema.js';

const perMillion = z.number().min(0);

const price = strict({
  input: perMillion,
  output: perMillion,
  /** Both default to `input`. */
  cached_input: perMillion.optional(),
  cache_write: perMillion.optional(),
});

export type Price = z.output<typeof price>;

export const pricesSection = {
  /** US dollars for a million tokens, by a model's name or a glob. These come before the built-in table. */
  prices: z.record(nonBlank, price).default({}),
};
