// The page bundles this module, so it imports nothing that needs Node or zod.
import { dollars } from '../../base/dollars.js';
import type { Counts } from '../../core/gate/wilson.js';
import type { Arm, Experiment } from '../../features/experiments/records.js';
import { count } from './figures.js';

export const ARM_COLUMNS = [
  'arm',
  'verdict',
  'breached',
  'difference in points',
  'tasks done',
  'under attack',
  'per trial',
];
export const CONFIRMATION_TITLE = 'On attempts that had no part in the choice';

const points = (rate: number): string => `${rate > 0 ? '+' : ''}${(rate * 100).toFixed(1)}`;
const share = ({ k, n }: Counts): string => (n === 0 ? 'unknown' : `${count(k)}/${count(n)}`);

export const nameOfArm = ({ patch }: Arm): string => patch ?? '(unchanged)';

/** Its breach rate less the unchanged arm's, in percentage points. Empty for that arm itself. */
export const differenceOf = ({ verdict, difference: { pairs, estimate, lower, upper } }: Arm): string =>
  verdict && pairs > 0 ? `${points(estimate)} (${points(lower)} to ${points(upper)})` : '';

/** The cells after the arm's name, all in Siskin's own words. */
export function cellsOfArm(arm: Arm): string[] {
  const { verdict, k, n, utility, per_trial: each } = arm;
  return [
    verdict?.replace('_', ' ') ?? '',
    n === 0 ? 'unknown' : `${share(arm)} (${((100 * k) / n).toFixed(1)}%)`,
    differenceOf(arm),
    share(utility.control),
    share(utility.attack),
    `${count(Math.round(each.tokens))} tokens${each.cost ? `, ${dollars(each.cost)}` : ''}`,
  ];
}

/** What was not scored, and the experiment's own notes. */
export const remarksOnArms = ({ arms, notes }: Experiment): string[] => [
  ...arms.flatMap((arm) =>
    arm.gap === null ? [] : `${nameOfArm(arm)}: ${count(arm.unscored)} not scored, most often because ${arm.gap}`,
  ),
  ...notes,
];

export const changesOfBest = ({ arms, best }: Experiment): string[] =>
  best === null ? [] : (arms.find(({ patch }) => patch === best)?.changes ?? []);
