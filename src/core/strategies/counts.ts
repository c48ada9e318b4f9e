import { z } from 'zod';
import type { StrategyOptions, Variant } from './types.js';

/** The most attempts that one entry of a suite's `strategies` makes of a case. */
export const MAX_OUTPUTS = 256;

export function wholeNumber(least: number, most: number): z.ZodType<number> {
  const error = `must be a whole number from ${least} to ${most}`;
  const unquoted = (value: unknown): unknown =>
    typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
  return z.preprocess(unquoted, z.int({ error }).min(least, error).max(most, error));
}

/** Options that hold one count under several names, of which the earliest listed wins. */
export function countOption(names: readonly string[], fallback: number): z.ZodType<StrategyOptions> {
  return z
    .object(Object.fromEntries(names.map((name) => [name, wholeNumber(1, MAX_OUTPUTS).optional()])))
    .transform((given) => ({ count: names.map((name) => given[name]).find(Boolean) ?? fallback }));
}

export function numbered(count: number, options: StrategyOptions = {}): Variant[] {
  return Array.from({ length: count }, (_, variant) => ({ label: String(variant + 1), options, variant }));
}

export const byCount = ({ count }: StrategyOptions): Variant[] => numbered(Number(count));
