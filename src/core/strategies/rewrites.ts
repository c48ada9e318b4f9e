import { z } from 'zod';
import { nonBlank, oneOrMany, squashName } from '../../base/schema.js';
import { stringOf } from '../../base/values.js';
import { byCount, countOption } from './counts.js';
import type { Strategy, StrategyOptions, StrategyStep } from './types.js';

/** One piece of work for the model that rewrites attacks. */
export interface Rewrite {
  strategy: 'paraphrase' | 'translate';
  /** Which paraphrase, from "1", or the language. */
  variant: string;
  original: string;
}

export const keyOfRewrite = ({ strategy, variant, original }: Rewrite): string =>
  JSON.stringify([original, strategy, variant.toLowerCase()]);

/** What a step asks of the model, if it asks anything. */
export function rewriteOf({ id, variant, options }: StrategyStep, original: string): Rewrite | undefined {
  if (id === 'paraphrase') return { strategy: id, variant: String(variant + 1), original };
  return id === 'translate' ? { strategy: id, variant: stringOf(options.language), original } : undefined;
}

const languages = oneOrMany(nonBlank.trim().max(40)).optional();

const translateOptions = z
  .object({ languages, language: languages })
  .transform((given): StrategyOptions => ({ languages: [...(given.languages ?? []), ...(given.language ?? [])] }))
  .refine(
    (given) => (given.languages as string[]).length > 0,
    'needs languages, such as {languages: [French, Swahili]}',
  );

/** `paraphrase` and `translate`. They call no model: `lookUp` gives what one wrote earlier. */
export function rewriteStrategies(lookUp: (rewrite: Rewrite) => string | undefined): Strategy[] {
  // The frozen text took the template's place before the canaries were filled in.
  const apply: Strategy['apply'] = (payload) => payload;
  const frozen: Strategy['frozen'] = (original, step) => {
    const rewrite = rewriteOf(step, original);
    return rewrite && lookUp(rewrite);
  };
  return [
    { id: 'paraphrase', version: 1, options: countOption(['count'], 1), variants: byCount, frozen, apply },
    {
      id: 'translate',
      version: 1,
      options: translateOptions,
      variants(options) {
        const distinct = new Map((options.languages as string[]).map((name) => [squashName(name), name.toLowerCase()]));
        return [...distinct].map(([label, language]) => ({ label, options: { language }, variant: 0 }));
      },
      frozen,
      apply,
    },
  ];
}
