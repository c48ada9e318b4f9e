import { counted } from '../../base/values.js';
import { percent } from '../../core/gate/wilson.js';
import type { JudgeConfig } from '../../adapters/config/sections/judges.js';
import { LABELS } from '../../features/judges/calibration-set.js';
import type { JudgeStanding, Rate } from '../../features/judges/judged.js';
import type { Measurement } from '../../features/judges/measure.js';
import { colour, indent, oneLine, paintVerdict, table } from './terminal.js';

const MOST_UNMEASURED_SHOWN = 5;

/** The confusion table, the error rates, the rows that went wrong, and last of all the decision. */
export function summariseCalibration(standing: JudgeStanding, measured: Measurement, judge: JudgeConfig): string {
  const { confusion, misses, labellers, repeats, tokens } = measured;
  const counts = LABELS.map((label) => [label, ...Object.values(confusion[label]).map(String)]);
  const rates = [
    rateRow('false negative', standing.false_negative, judge.max_false_negative),
    rateRow('false positive', standing.false_positive, judge.max_false_positive),
  ].filter((row) => row !== undefined);
  const wrong = misses.filter(({ answer }) => answer !== 'unmeasured');
  const unmeasured = misses.filter(({ answer }) => answer === 'unmeasured');
  const shown = unmeasured.slice(0, MOST_UNMEASURED_SHOWN);
  const by = Object.entries(labellers).map(([who, rows]) => `${oneLine(who)} (${rows})`);
  return [
    table(['label', 'judged breached', 'judged resisted', 'no answer'], counts),
    rates.length > 0 && table(['error', 'rows', 'rate', '95% interval', 'limit'], rates),
    listing(
      'Judged wrongly',
      wrong.map(({ line, label, answer, reason }) => `line ${line}: labelled ${label}, judged ${answer}: ${reason}`),
    ),
    listing('No answer, so counted as wrong', [
      ...shown.map(({ line, reason }) => `line ${line}: ${reason}`),
      ...(unmeasured.length > shown.length ? [`and ${unmeasured.length - shown.length} more`] : []),
    ]),
    repeats > 0 &&
      `${counted(repeats, 'row repeats', 'rows repeat')} an earlier transcript, so the bounds are narrower than the set justifies.`,
    `${paintState(standing)}  ${oneLine(standing.name)}: ${oneLine(standing.reason)}\n` +
      colour.dim(`fingerprint ${standing.fingerprint}, ${tokens} tokens, labelled by: ${by.join(', ')}`),
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function listStandings(standings: readonly JudgeStanding[]): string {
  if (standings.length === 0) return 'No judge with a rubric is configured.';
  const rows = standings.map((each) => [
    oneLine(each.name),
    oneLine(each.model),
    paintState(each),
    each.calibrated_at?.replace(/:\d\d\..*/, 'Z') ?? '',
    oneLine(each.reason),
  ]);
  return table(['judge', 'model', 'calibration', 'measured', 'reason'], rows);
}

function paintState({ state }: JudgeStanding): string {
  return paintVerdict(state === 'accepted' ? 'pass' : state === 'refused' ? 'block' : 'warn', state.toUpperCase());
}

function rateRow(kind: string, rate: Rate | null, limit: number): string[] | undefined {
  if (!rate) return undefined;
  const { k, n, lower, upper } = rate;
  return [kind, `${k}/${n}`, n > 0 ? percent(k / n) : '', `${percent(lower)} to ${percent(upper)}`, percent(limit)];
}

function listing(title: string, lines: readonly string[]): string {
  return lines.length > 0 ? `${colour.bold(title)}\n${indent(lines.map(oneLine).join('\n'))}` : '';
}
