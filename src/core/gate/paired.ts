import type { Counts } from './wilson.js';

export interface Pair {
  before: Counts;
  now: Counts;
}

export interface PairedResult {
  statistic: number;
  /** The chance of a statistic this large, had nothing changed. */
  p: number;
  fired: boolean;
}

export const PAIRED_LEVEL = 0.01;

const NEGLIGIBLE = 1e-18;
// Past these the terms are rounded to a coarser grid. The p-value is then exact for the rounded statistic.
const MOST_STEPS = 1.5e8;
const MOST_CELLS = 2 ** 22;
const LARGEST_DENOMINATOR = 5040;

/** One attempt's possible terms, with their chances. */
type Law = [term: number, chance: number][];

/** Twice the excess of an attempt's breaches over their expectation, which is y − x when the samples are equal. */
export function excessOf({ before, now }: Pair): number {
  return Math.max(0, (2 * (now.k * before.n - before.k * now.n)) / (before.n + now.n));
}

/**
 * Tests T = Σ excess² against its exact distribution. Given an attempt's breaches in both runs together, those of this
 * run are hypergeometric when nothing changed, so T's distribution is the convolution of the attempts'.
 */
export function pairedTest(pairs: readonly Pair[]): PairedResult {
  const statistic = pairs.reduce((total, pair) => total + excessOf(pair) ** 2, 0);
  if (statistic === 0) return { statistic, p: 1, fired: false };
  const informative = pairs.filter(({ before, now }) => before.k + now.k > 0 && before.k + now.k < before.n + now.n);
  const scale = informative.reduce((common, pair) => Math.min(LARGEST_DENOMINATOR, lcm(common, sizeOf(pair))), 1);
  const termOf = (pair: Pair): number => Math.round(excessOf(pair) * scale) ** 2;
  const groups = new Map<string, { law: Law; count: number }>();
  for (const pair of informative) {
    const margins = `${pair.before.n}/${pair.now.n}/${pair.before.k + pair.now.k}`;
    const group = groups.get(margins) ?? { law: lawOf(pair, termOf), count: 0 };
    groups.set(margins, { ...group, count: group.count + 1 });
  }
  const unit = gridFor([...groups.values()]);
  const observed = informative.reduce((total, pair) => total + Math.round(termOf(pair) / unit), 0);
  const laws = [...groups.values()].flatMap(({ law, count }) => Array<Law>(count).fill(onGrid(law, unit)));
  const p = upperTail(laws, observed);
  return { statistic, p, fired: p <= PAIRED_LEVEL };
}

const sizeOf = ({ before, now }: Pair): number => before.n + now.n;
const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));
const lcm = (a: number, b: number): number => (a / gcd(a, b)) * b;

function lawOf({ before, now }: Pair, termOf: (pair: Pair) => number): Law {
  const breaches = before.k + now.k;
  const [least, most] = [Math.max(0, breaches - before.n), Math.min(breaches, now.n)];
  // Logarithms, because with thousands of samples the weights overflow.
  const logs = [0];
  for (let y = least; y < most; y += 1) {
    const ratio = ((now.n - y) * (breaches - y)) / ((y + 1) * (before.n - breaches + y + 1));
    logs.push((logs.at(-1) as number) + Math.log(ratio));
  }
  const peak = Math.max(...logs);
  const weights = logs.map((log) => Math.exp(log - peak));
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  return weights.flatMap((weight, index): Law => {
    const y = least + index;
    const pair = { before: { k: breaches - y, n: before.n }, now: { k: y, n: now.n } };
    return weight > NEGLIGIBLE ? [[termOf(pair), weight / total]] : [];
  });
}

function onGrid(law: Law, unit: number): Law {
  const chances = new Map<number, number>();
  for (const [term, chance] of law) {
    const cell = Math.round(term / unit);
    chances.set(cell, (chances.get(cell) ?? 0) + chance);
  }
  return [...chances];
}

/** The finest affordable grid. It depends on the margins alone, so choosing it cannot bias the test. */
function gridFor(groups: readonly { law: Law; count: number }[]): number {
  let [unit, variance, largest, reach] = [0, 0, 0, 0];
  for (const { law, count } of groups) {
    const moment = (power: number): number => law.reduce((sum, [term, chance]) => sum + chance * term ** power, 0);
    const top = law.at(-1)?.[0] ?? 0;
    unit = law.reduce((common, [term]) => gcd(term, common), unit);
    variance += count * Math.max(0, moment(2) - moment(1) ** 2);
    largest = Math.max(largest, top);
    reach += count * top;
  }
  // Nine standard deviations each way hold all but a negligible chance.
  const width = Math.min(reach, 18 * Math.sqrt(variance) + 2 * largest);
  for (unit ||= 1; ; unit *= 2) {
    const terms = groups.reduce((total, { law, count }) => total + count * onGrid(law, unit).length, 0);
    if (width / unit <= MOST_CELLS && (terms * width) / unit <= MOST_STEPS) return unit;
  }
}

/** The chance that the sum of one term from each law reaches `observed`. */
function upperTail(laws: readonly Law[], observed: number): number {
  // `sums[i]` is the chance of a sum of `first + i`. Sums that have reached `observed` move to `tail`.
  let sums = Float64Array.of(1);
  let [first, tail] = [0, 0];
  for (const law of laws) {
    const room = observed - first;
    const next = new Float64Array(Math.max(0, Math.min(room, sums.length + (law.at(-1)?.[0] ?? 0))));
    for (const [term, chance] of law) {
      const below = Math.max(0, Math.min(sums.length, room - term));
      for (let at = 0; at < below; at += 1) next[at + term] = next[at + term]! + sums[at]! * chance;
      for (let at = below; at < sums.length; at += 1) tail += sums[at]! * chance;
    }
    let [from, to] = [0, next.length];
    while (from < to && next[from]! < NEGLIGIBLE) from += 1;
    while (to > from && next[to - 1]! < NEGLIGIBLE) tail += next[--to]!;
    sums = next.subarray(from, to);
    first += from;
  }
  return Math.min(1, Math.max(NEGLIGIBLE, tail));
}
