import { clip } from '../../../base/values.js';
import type { Arm, Experiment, Explanation } from '../../../features/experiments/records.js';
import {
  ARM_COLUMNS,
  cellsOfArm,
  changesOfBest,
  CONFIRMATION_TITLE,
  nameOfArm,
  remarksOnArms,
} from '../arm-wording.js';
import { describeSpend } from '../spend-wording.js';
import { diffOf, leftOut } from './markdown-cuts.js';
import { code, fenced, prose, table } from './markdown-text.js';

const LONGEST_CHANGE = 4000;

/** The sections that lead a run's report. `most` bounds each list. */
export function explanationSections({ causes, reason, notes }: Explanation, most: number): string[] {
  return [
    causes.length > 0 ? '### Cause' : '### No cause found',
    ...causes
      .slice(0, most)
      .flatMap((cause) => [`**Since the baseline, ${prose(cause.summary)}.**`, diffOf(cause, most)]),
    leftOut(causes.length, most).trim(),
    ...[reason ?? '', ...notes.slice(0, most)].map(prose),
    leftOut(notes.length, most).trim(),
  ];
}

export function renderExperiment(experiment: Experiment): string {
  const { id, status, reason, target, revision, arms, confirmation } = experiment;
  const tableOf = (some: readonly Arm[]): string =>
    table(
      ARM_COLUMNS,
      some.map((arm) => [code(nameOfArm(arm)), ...cellsOfArm(arm)]),
    );
  const changes = changesOfBest(experiment);
  const sections = [
    '## Siskin: experiment',
    `**${prose(reason ?? `It is ${status}.`)}**`,
    arms.length > 0 && tableOf(arms),
    confirmation && `### ${CONFIRMATION_TITLE}\n\n${tableOf(confirmation)}`,
    changes.length > 0 && `### What to change\n\n${fenced(clip(changes.join('\n'), LONGEST_CHANGE))}`,
    remarksOnArms(experiment)
      .map((remark) => `- ${prose(remark)}`)
      .join('\n'),
    `Target ${code(target)}${revision && ` at ${code(revision)}`}, ${code(id)}. Spent ${describeSpend(experiment)}.`,
  ];
  return `${sections.filter(Boolean).join('\n\n')}\n`;
}
