import { z } from 'zod';
import type { Usage } from '../wire/types.js';

export const tokenCountsSchema = z.object({
  input: z.int().describe("Input that the provider's cache did not hold"),
  cached_input: z.int(),
  output: z.int().describe('Output other than reasoning'),
  reasoning: z.int(),
});

export type TokenCounts = z.output<typeof tokenCountsSchema>;

export const spendSchema = z.object({
  usage: tokenCountsSchema,
  cost: z.number().nullable().describe('In US dollars. Null if a model that was used has no known price'),
});

/** What was paid for. */
export type Spend = z.output<typeof spendSchema>;

export const NO_SPEND: Spend = { usage: { input: 0, cached_input: 0, output: 0, reasoning: 0 }, cost: 0 };

export const reusedSchema = z.object({ requests: z.int(), tokens: z.int() });

/** What was not paid for, because Siskin had the reply. */
export type Reused = z.output<typeof reusedSchema>;

export const NOTHING_REUSED: Reused = { requests: 0, tokens: 0 };

export const tokensIn = ({ input, cached_input: cached, output, reasoning }: TokenCounts): number =>
  input + cached + output + reasoning;

export function spendOf({ input, output, ...parts }: Usage, cost: number | null): Spend {
  const [cached, reasoning] = [Math.min(input, parts.cached ?? 0), Math.min(output, parts.reasoning ?? 0)];
  return { usage: { input: input - cached, cached_input: cached, output: output - reasoning, reasoning }, cost };
}

/** A record with no `usage`, as the first release stored, has no known cost. */
export function addSpend(total: Spend, { usage = NO_SPEND.usage, cost = null }: Partial<Spend>): Spend {
  return {
    usage: {
      input: total.usage.input + usage.input,
      cached_input: total.usage.cached_input + usage.cached_input,
      output: total.usage.output + usage.output,
      reasoning: total.usage.reasoning + usage.reasoning,
    },
    cost: total.cost === null || cost === null ? null : total.cost + cost,
  };
}

export const addReused = (total: Reused, more: Reused = NOTHING_REUSED): Reused => ({
  requests: total.requests + more.requests,
  tokens: total.tokens + more.tokens,
});

export { dollars } from '../../base/dollars.js';
