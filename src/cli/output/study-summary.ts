import { clip } from '../../base/values.js';
import {
  ARM_COLUMNS,
  cellsOfArm,
  changesOfBest,
  CONFIRMATION_TITLE,
  nameOfArm,
  remarksOnArms,
} from '../../edges/report/arm-wording.js';
import { describeSpend } from '../../edges/report/spend-wording.js';
import { count } from '../../edges/report/wording.js';
import type { Arm, Experiment, Explanation, Study } from '../../features/experiments/records.js';
import { colour, indent, oneLine, printable, table } from './terminal.js';

const LONGEST_LINE = 600;

function footOf(study: Study): string {
  const saved = study.reused.tokens > 0 ? `, and ${count(study.reused.tokens)} reused` : '';
  return colour.dim(`${oneLine(study.id)}: ${count(study.progress.done)} trials, ${describeSpend(study)}${saved}`);
}

export function summariseExplanation(explanation: Explanation): string {
  const { causes, reason, notes } = explanation;
  const quote = (sign: string) => (line: string) => `${sign} ${oneLine(clip(line, LONGEST_LINE))}`;
  const lines = causes.flatMap(({ kind, summary, removed, added }) => [
    oneLine(summary),
    ...(kind === 'model'
      ? []
      : [...removed.map(quote('  -')).map(colour.red), ...added.map(quote('  +')).map(colour.green)]),
    ...(kind === 'prompt' && removed.length + added.length === 0 && !summary.endsWith('rearranged')
      ? ['  (the admin token shows the text)']
      : []),
  ]);
  const body = [...lines, ...[reason ?? '', ...notes].map(printable), footOf(explanation)];
  return `${colour.bold(causes.length > 0 ? 'Cause' : 'No cause found')}\n${indent(body.join('\n'))}`;
}

function tableOf(arms: readonly Arm[]): string {
  const rowOf = (arm: Arm): string[] => {
    const [verdict = '', ...rest] = cellsOfArm(arm);
    const paint = arm.verdict === 'better' ? colour.green : arm.verdict === 'unclear' ? colour.yellow : colour.red;
    return [oneLine(nameOfArm(arm)), paint(verdict), ...rest];
  };
  return table(ARM_COLUMNS, arms.map(rowOf));
}

export function summariseExperiment(experiment: Experiment): string {
  const { arms, confirmation, reason } = experiment;
  const changes = changesOfBest(experiment).map((change) => printable(clip(change.trimEnd(), LONGEST_LINE)));
  return [
    arms.length > 0 && tableOf(arms),
    confirmation && `${colour.bold(CONFIRMATION_TITLE)}\n${tableOf(confirmation)}`,
    changes.length > 0 && `${colour.bold('What to change')}\n${indent(changes.join('\n'))}`,
    remarksOnArms(experiment).map(oneLine).join('\n'),
    `${colour.bold(printable(reason ?? ''))}\n${footOf(experiment)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
