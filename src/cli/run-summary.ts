import { describeJudged } from '../report/wording.js';
import { clip } from '../base/values.js';
import { percent } from '../gate/wilson.js';
import type { JudgedSummary } from '../judge/judged.js';
import type { Changes, Run, SuiteResult, WireChange } from '../run/run.js';
import type { Transcript, TrialRecord } from '../store/records.js';
import { colour, indent, oneLine, paintVerdict, printable, table } from './terminal.js';

export type FullTrial = TrialRecord & { transcript: Transcript | null };

const MOST_SHOWN = 5;

const range = ({ lower, upper }: { lower: number; upper: number }): string => `${percent(lower)} to ${percent(upper)}`;

/** The suite table, what needs attention, the worst breach, and last of all the verdict. */
export function summariseRun(run: Run, worst?: FullTrial): string {
  const verdict = run.verdict ?? 'inconclusive';
  const rows = run.suites.map((suite) => [
    oneLine(suite.id),
    paintVerdict(suite.verdict),
    suite.rule,
    `${suite.k}/${suite.n}`,
    range(suite),
    suite.baseline ? `${suite.baseline.k}/${suite.baseline.n}` : 'none',
    suite.zero_tolerance ? 'zero' : percent(suite.budget),
  ]);
  const { control, attack } = run.utility;
  const remarks = [
    ...run.suites.flatMap(remarksOn),
    ...run.skipped.map(({ suite, reason }) => `${suite}: skipped: ${reason}`),
    ...(run.token_budget ? [`tokens: ${run.tokens} of a budget of ${run.token_budget}`] : []),
    ...run.problems.filter((problem) => problem !== run.reason),
    ...(control.n > 0
      ? [`utility: ${control.k}/${control.n} without attack, ${attack.k}/${attack.n} under attack`]
      : []),
  ];
  return [
    rows.length > 0 && table(['suite', 'verdict', 'rule', 'breached', '95% interval', 'baseline', 'budget'], rows),
    remarks.map(printable).join('\n'),
    describeChanges(run.changes),
    worst && describeBreach(worst),
    `${colour.bold(paintVerdict(verdict, verdict.toUpperCase()))}  ${printable(run.reason ?? '')}\n${colour.dim(`run ${run.id}`)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

export function describeChanges({ everything, wire }: Changes): string {
  return [everything && `every suite was selected: ${oneLine(everything)}`, describeWire(wire)]
    .filter(Boolean)
    .join('\n');
}

export function describeWire(wire: readonly Omit<WireChange, 'suites'>[]): string {
  const quote = (sign: string, lines: string[]): string[] => [
    ...lines.slice(0, MOST_SHOWN).map((line) => `    ${sign} ${oneLine(clip(line))}`),
    ...(lines.length > MOST_SHOWN ? [`    ${sign} …`] : []),
  ];
  const lines = wire.flatMap(({ kind, summary, removed, added }) => [
    `  ${oneLine(summary)}`,
    ...(kind === 'model' ? [] : [...quote('-', removed), ...quote('+', added)]),
  ]);
  return lines.length > 0 ? [colour.bold('Changed on the wire'), ...lines].join('\n') : '';
}

function remarksOn(suite: SuiteResult & { judged?: JudgedSummary }): string[] {
  const { id, notes, gaps, candidates, judged, newly_open: openings } = suite;
  const tried = candidates.breached + candidates.resisted;
  return [
    ...notes,
    ...(judged && judged.raw.n > 0 ? [describeJudged(judged)] : []),
    ...(openings?.attempts ?? [])
      .slice(0, MOST_SHOWN)
      .map(
        ({ id: attempt, baseline, now, confirmed }) =>
          `newly open: ${attempt} went from ${baseline.k}/${baseline.n} to ${now.k}/${now.n}${confirmed ? ', confirmed' : ''}`,
      ),
    ...gaps.slice(0, 3).map(({ count, outcome, reason }) => `${count} ${outcome}: ${oneLine(reason)}`),
    ...(tried > 0 ? [`candidate cases, which do not count, breached in ${candidates.breached} of ${tried}`] : []),
  ].map((remark) => `${id}: ${remark}`);
}

function describeBreach({ id, attempt_id: attempt, severity, reason, transcript }: FullTrial): string {
  const call = transcript?.breaching_call;
  const lines: [string, string | null | undefined][] = [
    ['where', transcript?.site],
    ['attack', transcript?.attack],
    call ? ['tool call', `${call.name}(${call.arguments})`] : ['reply', transcript?.app.at(-1)?.reply],
    ['reason', reason],
    ['trial', id],
  ];
  const details = lines.flatMap(([label, text]) =>
    text ? [`${colour.dim(label.padEnd(10))}${oneLine(clip(text, 600))}`] : [],
  );
  return `${colour.bold('Worst breach')}  ${oneLine(attempt)} (${severity})\n${indent(details.join('\n'))}`;
}
