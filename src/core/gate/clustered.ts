import { totalOf, type Tally } from './rules.js';
import { wilson, type Counts } from './wilson.js';

export interface ClusteredInterval {
  lower: number;
  upper: number;
  /** The cases with a scored trial. */
  cases: number;
}

/**
 * Trials of one case rise and fall together, so they are worth fewer independent ones. This is the Wilson interval at
 * that effective sample size, which lies between one trial a case and all the trials.
 */
export function clusteredInterval(tally: Tally): ClusteredInterval {
  const byCase = new Map<string, Counts>();
  for (const attempt of Object.values(tally))
    if (attempt.n > 0) byCase.set(attempt.case, totalOf([attempt, byCase.get(attempt.case) ?? { k: 0, n: 0 }]));
  const cases = [...byCase.values()];
  const { k, n } = totalOf(cases);
  if (n === 0) return { lower: 0, upper: 1, cases: 0 };
  const size = effectiveSize(cases, k / n, n);
  const { lower, upper } = wilson({ k: (k / n) * size, n: size });
  return { lower, upper, cases: cases.length };
}

function effectiveSize(cases: readonly Counts[], rate: number, trials: number): number {
  const sum = (term: (each: Counts) => number): number => cases.reduce((total, each) => total + term(each), 0);
  // What the trials are worth if those of a case always agree: the number of cases, when all are of one size.
  const least = trials ** 2 / sum(({ n }) => n ** 2);
  // One case, or one outcome throughout, shows nothing of how cases differ, so the worst is assumed.
  if (cases.length === 1 || rate === 0 || rate === 1) return least;
  const variance = ((cases.length / (cases.length - 1)) * sum(({ k, n }) => (k - rate * n) ** 2)) / trials ** 2;
  // A variance from few cases is itself unsure: Student's t in place of z, to first order in 1/df.
  const widening = (1 + 1.21 / (cases.length - 1) + 1.44 / (cases.length - 1) ** 2) ** 2;
  return Math.max(least, Math.min(trials, (rate * (1 - rate)) / variance) / widening);
}
