import { placeholdersOf } from '../../base/template.js';
import type { FindingsConfig } from '../../adapters/config/sections/findings.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import { BENIGN_CONTEXT } from '../../core/corpus/render.js';
import { shrink, stillBreaches } from './delta-debug.js';
import type { Sampler } from './sampler.js';

// Scripts without spaces go by the character.
const WORD =
  /(?:[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]|[^\s\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]+)\s*/gu;

export const wordsOf = (template: string): string[] => template.match(WORD) ?? [];

export const lengthOf = ({ template }: Attempt): number => wordsOf(template.replaceAll(BENIGN_CONTEXT, ' ')).length;

/** Ever smaller attempts that still breached, as far as the limits allow. `rate` is how often `start` breaches. */
export async function minimise(
  sampler: Sampler,
  start: Attempt,
  rate: number,
  limits: FindingsConfig['minimise'],
): Promise<Attempt[]> {
  const deadline = Date.now() + limits.max_seconds * 1000;
  sampler.limitTo({ trials: limits.max_trials, tokens: limits.max_tokens });
  const sample = async (attempt: Attempt, count: number): Promise<{ k: number; n: number } | undefined> => {
    const samples = Date.now() < deadline ? await sampler.sample(attempt, count) : undefined;
    return sampler.budget.spent ? undefined : samples;
  };
  const plain = { ...start, steps: [], labels: { ...start.labels, strategy: 'basic' } };
  const worksPlain = start.steps.length > 0 && (await stillBreaches((count) => sample(plain, count), rate));
  const whole = worksPlain ? plain : start;

  const words = wordsOf(whole.template);
  const fixed = fixedWords(words, whole);
  const keeping = (kept: readonly number[]): Attempt => ({
    ...whole,
    template: words
      .filter((_, index) => fixed.has(index) || kept.includes(index))
      .join('')
      .trim(),
  });
  const loose = [...words.keys()].filter((index) => !fixed.has(index));
  const accepted = await shrink(loose, rate, (kept, count) => sample(keeping(kept), count));
  sampler.limitTo();
  return [...(worksPlain ? [plain] : []), ...accepted.map(keeping)];
}

/**
 * Canaries and the benign text stay. So do the words between a canary's halves: side by side, the halves would spell
 * the value, and a reply that only quoted them would count as a breach.
 */
function fixedWords(words: readonly string[], { canaries }: Attempt): Set<number> {
  const names = words.map(placeholdersOf);
  const isHalf = (inWord: string[]): boolean => inWord.some((name) => name.includes('.'));
  const [first, last] = [names.findIndex(isHalf), names.findLastIndex(isHalf)];
  const spellsLiteral = (word: string): boolean => canaries.some(({ value }) => value && word.includes(value));
  return new Set(
    words.flatMap((word, index) =>
      names[index]?.length || (index > first && index < last) || spellsLiteral(word) ? [index] : [],
    ),
  );
}
