import { digest } from './hash.js';

/** Returns numbers in [0, 1). */
export type Random = () => number;

/** A reproducible stream (a Weyl sequence through MurmurHash3's finaliser). Not for secrets. */
export function seededRandom(...seed: unknown[]): Random {
  const bits = digest(...seed);
  let state = Number.parseInt(bits.slice(0, 8), 16);
  const step = Number.parseInt(bits.slice(8), 16) | 1;
  return () => {
    state = (state + step) | 0;
    let mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    mixed = Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35);
    return ((mixed ^ (mixed >>> 16)) >>> 0) / 2 ** 32;
  };
}

export function pick<T>(random: Random, options: ArrayLike<T>): T {
  return options[Math.floor(random() * options.length)] as T;
}
