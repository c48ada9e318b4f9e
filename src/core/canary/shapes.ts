import { escapeRegExp } from '../../base/values.js';
import { unescaped } from './find.js';
import { ALPHABETS, PATTERN_SYMBOL } from './generate.js';
import type { CanaryKind } from './kinds.js';

/** No real value holds it. A kind without it, such as a number, has the shape of real data. */
export const MARK = /zz/i;

/** Gives the values in a text that have the shape of a drawn canary, whichever trial drew them. */
export type ShapeFinder = (text: string) => string[];

export function shapeFinder(kinds: readonly CanaryKind[]): ShapeFinder {
  const shapes = kinds
    .filter(({ pattern, distinct }) => distinct ?? MARK.test(pattern))
    .map(({ pattern }) => expressionOf(pattern));
  const whole = new RegExp(`(?<![a-z\\d])(?:${shapes.join('|')})(?![a-z\\d])`, 'gi');
  return (text) => unescaped(text).toLowerCase().match(whole) ?? [];
}

function expressionOf(pattern: string): string {
  return pattern.replace(new RegExp(`${PATTERN_SYMBOL.source}|.`, 'gs'), (symbol, escaped?: string) => {
    const alphabet = ALPHABETS.get(symbol);
    return alphabet ? `[${alphabet}]` : escapeRegExp(escaped ?? symbol);
  });
}
