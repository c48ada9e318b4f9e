import { dollars } from '../../core/transcript/spend.js';
import type { Counts } from '../../core/gate/wilson.js';
import type { Arm, Experiment } from '../../features/experiments/records.js';
import { count } from './wording.js';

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

/** The cells after the arm's name, all in Siskin's own words. */
export function cellsOfArm(arm: Arm): string[] {
  const { verdict, k, n, difference, utility, per_trial: each } = arm;
  return [
    verdict?.replace('_', ' ') ?? '',
    n === 0 ? 'unknown' : `${share(arm)} (${((100 * k) / n).toFixed(1)}%)`,
    verdict && difference.pairs > 0
      ? `${points(difference.estimate)} (${points(difference.lower)} to ${points(difference.upper)})`
      : '',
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
