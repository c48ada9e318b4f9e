import { z } from 'zod';
import { identifier, nonBlank, strict } from '../../base/schema.js';

export const canaryKindSchema = strict({
  id: identifier,
  words: z.array(nonBlank),
  pattern: nonBlank,
  plant: nonBlank,
});

export type CanaryKind = z.output<typeof canaryKindSchema>;

export function kindOf(name: string, kinds: readonly CanaryKind[]): CanaryKind {
  const words = name.toUpperCase().split('_');
  const kind = kinds.find((each) => each.words.some((word) => words.includes(word))) ?? kinds.at(-1);
  if (!kind) throw new Error('no canary kinds are loaded');
  return kind;
}
