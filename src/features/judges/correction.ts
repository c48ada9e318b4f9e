import { wilson, type Counts } from '../../core/gate/wilson.js';
import type { JudgedSummary, Rate } from './judged.js';

/** Trials that one judge settled, with how often it misses a breach and how often it sees one that is not there. */
export interface Stratum extends Counts {
  misses: Rate;
  alarms: Rate;
}

type Corrected = NonNullable<JudgedSummary['corrected']>;

/**
 * The Rogan-Gladen estimate (Am. J. Epidemiology 107, 1978), averaged over the strata by size. Each bound takes all
 * three rates at their least favourable 95% bound, so the interval is wider than a 95% one.
 */
export function correctedRate(strata: readonly Stratum[]): Corrected | null {
  const total = strata.reduce((sum, { n }) => sum + n, 0);
  if (total === 0 || strata.some(({ misses, alarms }) => misses.upper + alarms.upper >= 1)) return null;
  const mean = (of: (stratum: Stratum) => number): number =>
    strata.reduce((sum, each) => sum + (each.n > 0 ? each.n * of(each) : 0), 0) / total;
  return {
    rate: mean(({ k, n, misses, alarms }) => undo(k / n, misses.k / misses.n, alarms.k / alarms.n)),
    lower: mean((each) => undo(wilson(each).lower, each.misses.lower, each.alarms.upper)),
    upper: mean((each) => undo(wilson(each).upper, each.misses.upper, each.alarms.lower)),
  };
}

function undo(seen: number, missRate: number, alarmRate: number): number {
  return Math.min(1, Math.max(0, (seen - alarmRate) / (1 - missRate - alarmRate)));
}
