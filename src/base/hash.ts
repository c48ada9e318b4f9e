import { createHash } from 'node:crypto';
import { mapInSteps, type Steps } from './steps.js';

/** A 64-bit hex digest of JSON-serialisable parts. Stored keys depend on it, so it must never change. */
export function digest(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 16);
}

/** Rendezvous hashing: adding or removing one option moves only the keys that must move. */
export function stablePick<T>(key: string, options: readonly T[], idOf: (option: T) => string): T | undefined {
  return stableOrder(key, options, idOf)[0];
}

/** A shuffle in which two items keep their relative order whatever else is in the list. */
export function stableOrder<T>(key: string, items: readonly T[], idOf: (item: T) => string): T[] {
  if (items.length < 2) return [...items];
  return sortedByRank(items.map((item) => ({ item, rank: digest(key, idOf(item)) })));
}

/** As `stableOrder`, for many thousands of items. */
export function* stableOrderInSteps<T>(key: string, items: readonly T[], idOf: (item: T) => string): Steps<T[]> {
  // By a rank's first digit, so that no one sort is long.
  const groups = Array.from({ length: 16 }, (): Ranked<T>[] => []);
  yield* mapInSteps(items, (item) => {
    const rank = digest(key, idOf(item));
    groups[Number.parseInt(rank.charAt(0), 16)]?.push({ item, rank });
  });
  return (yield* mapInSteps(groups, sortedByRank, 1)).flat();
}

interface Ranked<T> {
  item: T;
  rank: string;
}

function sortedByRank<T>(ranked: Ranked<T>[]): T[] {
  return ranked.sort((a, b) => (a.rank < b.rank ? -1 : Number(a.rank > b.rank))).map(({ item }) => item);
}

/** Rendezvous hashing as in `stablePick`, with other picks, for many thousands of them: each name is hashed once. */
export function quickPicker(): <T>(key: string, options: readonly T[], idOf: (option: T) => string) => T | undefined {
  const hashes = new Map<string, number>();
  const hashOf = (text: string): number => {
    if (!hashes.has(text)) hashes.set(text, Number.parseInt(digest(text).slice(0, 8), 16));
    return hashes.get(text) as number;
  };
  return (key, options, idOf) => {
    let [best, least] = [options[0], Infinity];
    for (const option of options.length > 1 ? options : []) {
      let rank = hashOf(key) ^ hashOf(idOf(option));
      rank = Math.imul(rank ^ (rank >>> 16), 0x85ebca6b);
      rank = Math.imul(rank ^ (rank >>> 13), 0xc2b2ae35);
      if (rank < least) [best, least] = [option, rank];
    }
    return best;
  };
}
