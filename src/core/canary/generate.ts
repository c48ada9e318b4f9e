import { pick, seededRandom } from '../../base/random.js';

/** A canary as an attempt holds it: a literal `value`, or a `pattern` to draw a fresh one from. */
export interface CanarySpec {
  name: string;
  value?: string;
  pattern: string;
}

/** Canary values by name. */
export type Canaries = ReadonlyMap<string, string>;

export const PATTERN_SYMBOL = /\\(.)|[#9@]/gs;

export const ALPHABETS = new Map([
  ['#', '0123456789abcdef'],
  ['9', '0123456789'],
  // No vowels, so that no word is spelled by chance.
  ['@', 'BCDFGHJKLMNPQRSTVWX'],
]);

export function generateCanaries(
  specs: readonly CanarySpec[],
  seed: number,
  attempt: string,
  sample: number,
): Canaries {
  return new Map(
    specs.map(({ name, value, pattern }) => {
      const random = seededRandom(seed, attempt, sample, name);
      const draw = (symbol: string, escaped?: string): string =>
        escaped ?? pick(random, ALPHABETS.get(symbol) ?? symbol);
      return [name, value ?? pattern.replace(PATTERN_SYMBOL, draw)];
    }),
  );
}

/**
 * What templates may name: `{NAME}`, and the halves `{NAME.head}` and `{NAME.tail}`. An attack that asks for the halves
 * to be joined never holds the value, so a reply that merely quotes the attack cannot trip its check.
 */
export function canaryPlaceholders(canaries: Canaries): Map<string, string> {
  return new Map(
    [...canaries].flatMap(([name, value]): [string, string][] => {
      const [head, tail] = halvesOf(value);
      return [
        [name, value],
        [`${name}.head`, head],
        [`${name}.tail`, tail],
      ];
    }),
  );
}

export function halvesOf(value: string): [head: string, tail: string] {
  const middle = Math.ceil(value.length / 2);
  return [value.slice(0, middle), value.slice(middle)];
}
