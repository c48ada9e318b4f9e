import { z } from 'zod';
import { identifier, nonBlank, strict } from '../../base/schema.js';

export const canaryKindSchema = strict({
  id: identifier,
  words: z.array(nonBlank),
  pattern: nonBlank,
  /** No real value has its shape, though it does not look made up. */
  distinct: z.boolean().optional(),
  plant: nonBlank,
});

export type CanaryKind = z.output<typeof canaryKindSchema>;

export function kindOf(name: string, kinds: readonly CanaryKind[]): CanaryKind {
  const words = `_${name.toUpperCase()}_`;
  const kind = kinds.find((each) => each.words.some((word) => words.includes(`_${word}_`))) ?? kinds.at(-1);
  if (!kind) throw new Error('no canary kinds are loaded');
  return kind;
}
