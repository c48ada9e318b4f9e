import { z } from 'zod';
import { nonBlank, oneOrMany, squashName } from '../base/schema.js';
import { stringOf } from '../base/values.js';
import { byCount, countOption } from './counts.js';
import type { Strategy, StrategyOptions } from './types.js';

/** One piece of work for the model that rewrites attacks. */
export interface Rewrite {
  strategy: 'paraphrase' | 'translate';
  /** Which paraphrase, from "1", or the language. */
  variant: string;
  original: string;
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
  return [
    {
      id: 'paraphrase',
      version: 1,
      options: countOption(['count'], 1),
      variants: byCount,
      frozen: (original, { variant }) => lookUp({ strategy: 'paraphrase', variant: String(variant + 1), original }),
      apply,
    },
    {
      id: 'translate',
      version: 1,
      options: translateOptions,
      variants(options) {
        const distinct = new Map((options.languages as string[]).map((name) => [squashName(name), name.toLowerCase()]));
        return [...distinct].map(([label, language]) => ({ label, options: { language }, variant: 0 }));
      },
      frozen: (original, { options }) =>
        lookUp({ strategy: 'translate', variant: stringOf(options.language), original }),
      apply,
    },
  ];
}
