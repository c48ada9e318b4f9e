import { percent } from '../../src/core/gate/wilson.js';
import { range } from '../../src/edges/report/figures.js';
import type { SuiteResult } from '../../src/features/runs/run.js';
import { shortPercent } from './words.js';

/** A round number at or above every rate. */
export function scaleFor(rates: readonly number[]): number {
  const most = Math.max(0.001, ...rates) * 1.05;
  const unit = 10 ** Math.floor(Math.log10(most));
  return Math.min(1, unit * ([1, 2, 3, 4, 5, 6, 8].find((step) => step * unit >= most) ?? 10));
}

type Bounds = Pick<SuiteResult, 'lower' | 'upper' | 'unplayed'>;

/** The upper bound of a suite that stopped early counts each unplayed trial as a breach, so only its floor says much. */
export const boundsOf = (bounds: Bounds): string =>
  bounds.unplayed ? `${percent(bounds.lower)} or more` : range(bounds);

/** The rate that a scale must reach. A bar with only a floor needs room to be seen running off the edge. */
export const reachOf = ({ lower, upper, unplayed }: Bounds): number => (unplayed ? 1.5 * lower : upper);

export const budgetLabel = (suite: SuiteResult): string =>
  `budget ${shortPercent(suite.budget)}${suite.zero_tolerance ? ', zero tolerance' : ''}`;
