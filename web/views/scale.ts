import type { SuiteResult } from '../../src/features/runs/run.js';
import { shortPercent } from './words.js';

/** A round number at or above every rate. */
export function scaleFor(rates: readonly number[]): number {
  const most = Math.max(0.001, ...rates) * 1.05;
  const unit = 10 ** Math.floor(Math.log10(most));
  return Math.min(1, unit * ([1, 2, 3, 4, 5, 6, 8].find((step) => step * unit >= most) ?? 10));
}

export const budgetLabel = (suite: SuiteResult): string =>
  `budget ${shortPercent(suite.budget)}${suite.zero_tolerance ? ', zero tolerance' : ''}`;
