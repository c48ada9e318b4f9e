// The page bundles this module, so it imports nothing that needs Node or zod.
import { percent, type Counts } from '../../core/gate/wilson.js';
import type { SuiteResult } from '../../features/runs/run.js';

export const count = (value: number): string => value.toLocaleString('en-US');

export const fraction = ({ k, n, unplayed }: Counts & { unplayed?: number | undefined }): string =>
  unplayed ? `at least ${count(k)} of ${count(n + unplayed)}` : `${count(k)} of ${count(n)}`;

export const range = ({ lower, upper }: { lower: number; upper: number }): string =>
  `${percent(lower)} to ${percent(upper)}`;

/** A run that failed before its plan never looked its baselines up. */
export const baselineAbsence = ({ planned }: SuiteResult): string => (planned > 0 ? 'none' : 'not compared');
