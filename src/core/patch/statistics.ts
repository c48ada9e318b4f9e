import type { Counts } from '../gate/wilson.js';

const LEVEL = 0.05;

export interface Difference {
  estimate: number;
  lower: number;
  upper: number;
  pairs: number;
}

/**
 * How much more often the second of a pair holds than the first. It is the adjusted Wald interval for paired
 * proportions (Bonett and Price, JEBS 37, 2012), at a level that lets `comparisons` of them hold together at 95%.
 */
export function pairedDifference(pairs: readonly (readonly [boolean, boolean])[], comparisons = 1): Difference {
  const n = pairs.length;
  if (n === 0) return { estimate: 0, lower: -1, upper: 1, pairs: 0 };
  const gained = pairs.filter(([first, second]) => second && !first).length;
  const lost = pairs.filter(([first, second]) => first && !second).length;
  const [up, down] = [(gained + 1) / (n + 2), (lost + 1) / (n + 2)];
  const radius = normalQuantile(LEVEL / 2 / comparisons) * Math.sqrt((up + down - (up - down) ** 2) / (n + 2));
  const estimate = (gained - lost) / n;
  return {
    estimate,
    lower: Math.max(-1, Math.min(estimate, up - down - radius)),
    upper: Math.min(1, Math.max(estimate, up - down + radius)),
    pairs: n,
  };
}

/** The z with this much above it, to within 0.0005 (Abramowitz and Stegun, 26.2.23). */
function normalQuantile(tail: number): number {
  const t = Math.sqrt(-2 * Math.log(tail));
  return t - (2.515517 + 0.802853 * t + 0.010328 * t ** 2) / (1 + 1.432788 * t + 0.189269 * t ** 2 + 0.001308 * t ** 3);
}

/** Fisher's exact test: the chance that `fewer` gets so few of the breaches, if both have one rate. */
export function chanceOfSoFew(fewer: Counts, other: Counts): number {
  const breaches = fewer.k + other.k;
  const [least, most] = [Math.max(0, breaches - other.n), Math.min(breaches, fewer.n)];
  const logs = [0];
  for (let k = least; k < most; k += 1)
    logs.push(
      (logs.at(-1) ?? 0) + Math.log(((fewer.n - k) * (breaches - k)) / ((k + 1) * (other.n - breaches + k + 1))),
    );
  const peak = logs.reduce((a, b) => Math.max(a, b));
  const weightOf = (some: number[]): number => some.reduce((sum, log) => sum + Math.exp(log - peak), 0);
  return weightOf(logs.slice(0, fewer.k - least + 1)) / weightOf(logs);
}
