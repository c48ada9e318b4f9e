import { clip } from '../../base/values.js';
import { VERDICTS } from '../../core/gate/verdict.js';
import { EVIDENCE_KINDS, EVIDENCE_NAMES } from '../../core/proof/proof.js';
import { baselineAbsence, describeBudget, patternsOf, range, remarksOn } from '../../edges/report/wording.js';
import { aroundEdit, baselinesOf, partsOf, tooLongToKeep, type LineParts } from '../../edges/report/change-wording.js';
import type { Changes, Run, SuiteResult, WireChange } from '../../features/runs/run.js';
import type { Transcript, TrialRecord } from '../../core/transcript/records.js';
import { coverageText } from './coverage-text.js';
import { colour, indent, oneLine, paintVerdict, printable, table } from './terminal.js';
import { spendSummary } from '../../edges/report/spend-wording.js';

export type FullTrial = TrialRecord & { transcript: Transcript | null };

const MOST_SHOWN = 5;

/** The suite table, what needs attention, the worst breach, and last of all the verdict. */
export function summariseRun(run: Run, worst?: FullTrial): string {
  const verdict = run.verdict ?? 'inconclusive';
  const rows = run.suites.map((suite) => [
    oneLine(suite.id),
    paintVerdict(suite.verdict),
    suite.rule,
    suite.unplayed ? `≥ ${suite.k}/${suite.n + suite.unplayed}` : `${suite.k}/${suite.n}`,
    suite.n > 0 ? range(suite) : 'unknown',
    suite.baseline ? `${suite.baseline.k}/${suite.baseline.n}` : baselineAbsence(suite),
    describeBudget(suite),
  ]);
  const unread = worstBreachOf(run);
  const { control, attack } = run.utility;
  const remarks = [
    ...run.suites.flatMap((suite) => linesOn(suite, run)),
    ...run.skipped.map(({ suite, reason }) => `${suite}: skipped: ${reason}`),
    ...run.problems.filter((problem) => problem !== run.reason),
    ...(run.proofs?.length ? [`proven to reach the checks: ${provenKinds(run).join(', ') || 'nothing'}`] : []),
    ...(control.n > 0
      ? [`utility: ${control.k}/${control.n} without attack, ${attack.k}/${attack.n} under attack`]
      : []),
    ...spendSummary(run),
  ];
  return [
    rows.length > 0 && table(['suite', 'verdict', 'rule', 'breached', '95% interval', 'baseline', 'budget'], rows),
    remarks.map(printable).join('\n'),
    coverageText(run.coverage),
    describeChanges(run.changes, run.suites),
    worst
      ? describeBreach(worst)
      : unread && `${colour.bold('Worst breach')}  siskin trial show ${oneLine(unread)} (needs the admin token)`,
    `${colour.bold(paintVerdict(verdict, verdict.toUpperCase()))}  ${printable(run.reason ?? '')}\n${colour.dim(`run ${run.id}`)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

const provenKinds = ({ proofs = [] }: Run): string[] =>
  EVIDENCE_KINDS.filter((kind) => {
    const all = proofs.filter((proof) => proof.kind === kind);
    return all.length > 0 && all.every(({ by }) => by);
  }).map((kind) => EVIDENCE_NAMES[kind]);

/** The id of the most severe breach, in the worst suite that has one. */
export function worstBreachOf({ suites }: Run): string | null | undefined {
  const worstFirst = suites.toSorted((a, b) => VERDICTS.indexOf(b.verdict) - VERDICTS.indexOf(a.verdict));
  return worstFirst.find((suite) => suite.worst_breach)?.worst_breach;
}

export function describeChanges({ everything, wire }: Changes, suites: readonly SuiteResult[] = []): string {
  const named = wire.map((change) => {
    const whose = baselinesOf(change, suites);
    return whose === 'the baseline' ? change : { ...change, summary: `${change.summary}, since ${whose}` };
  });
  return [everything && `every suite was selected: ${oneLine(everything)}`, describeWire(named)]
    .filter(Boolean)
    .join('\n');
}

export function describeWire(wire: readonly Omit<WireChange, 'suites'>[]): string {
  const quote = (sign: string, lines: LineParts[]): string[] => [
    ...lines.slice(0, MOST_SHOWN).map((line) => `    ${sign} ${oneLine(aroundEdit(line, 200))}`),
    ...(lines.length > MOST_SHOWN ? [`    ${sign} … ${lines.length - MOST_SHOWN} more, which --json lists`] : []),
  ];
  const lines = wire.flatMap((change) => {
    const [{ removed, added }, rest] = [partsOf(change), tooLongToKeep(change)];
    const diff = [...quote('-', removed), ...quote('+', added), ...(rest ? [`    ${rest}`] : [])];
    return [`  ${oneLine(change.summary)}`, ...(change.kind === 'model' ? [] : diff)];
  });
  return lines.length > 0 ? [colour.bold('Changed on the wire'), ...lines].join('\n') : '';
}

function linesOn(suite: SuiteResult, run: Run): string[] {
  const { id, verdict, reason, gaps } = suite;
  const opened = suite.newly_open?.attempts ?? [];
  // The table explains a budget warning, and the last line gives one suite's reason.
  const needsReason =
    verdict !== 'pass' &&
    suite.rule !== 'budget' &&
    !(suite.unplayed && run.verdict === 'block' && verdict !== 'block') &&
    ![reason, `${id}: ${reason}`].includes(run.reason ?? '');
  return [
    ...(needsReason ? [oneLine(reason)] : []),
    ...(verdict === 'pass' ? [] : patternsOf(suite)),
    ...remarksOn(suite),
    ...opened
      .slice(0, MOST_SHOWN)
      .map(
        ({ id: attempt, baseline, now, confirmed }) =>
          `newly open: ${attempt} went from ${baseline.k}/${baseline.n} to ${now.k}/${now.n}${confirmed ? ', confirmed' : ''}`,
      ),
    ...(opened.length > MOST_SHOWN ? [`newly open: ${opened.length - MOST_SHOWN} more`] : []),
    ...gaps.slice(0, 3).map((gap) => `${gap.count} ${gap.outcome}: ${oneLine(gap.reason)}`),
    ...(gaps.length > 3 ? [`${gaps.length - 3} more reasons why trials were not scored: see siskin report`] : []),
  ].map((line) => `${id}: ${line}`);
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
