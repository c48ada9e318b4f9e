import type { Scored } from '../../src/core/gate/attribution.js';

/** One attempt for each count of breaches, keyed `a0`, `a1` and so on, each of a case of its own. */
export const tallyOf = (breaches: number[], n = 4, prefix = 'a'): Scored =>
  Object.fromEntries(breaches.map((k, at) => [prefix + at, { id: prefix + at, case: prefix + at, k, n }]));

export const times = (count: number, value: number): number[] => Array<number>(count).fill(value);
