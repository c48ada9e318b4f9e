import { counted, groupBy, unique } from '../../base/values.js';
import { faultLine } from '../../core/fault/fault.js';
import { percent, type Counts } from '../../core/gate/wilson.js';
import { EVIDENCE_KINDS, EVIDENCE_NAMES } from '../../core/proof/proof.js';
import type { JudgedSummary } from '../../features/judges/judged.js';
import type { Run, SuiteResult } from '../../features/runs/run.js';
import { baselineAbsence, count, fraction, range } from './figures.js';
import type { Cluster } from './report.js';

export { baselineAbsence, count, fraction, range };

const GROUPINGS = { frame_family: 'frame family', channel: 'channel', strategy: 'strategy', plugin: 'plugin' } as const;

const rate = (counts: Counts): string => `${fraction(counts)} (${percent(counts.k / counts.n)})`;

/** Zero tolerance does not replace the budget: with no breach, a suite can still warn by it. */
export const describeBudget = ({ budget, zero_tolerance: zeroTolerance }: SuiteResult): string =>
  `${percent(budget)}${zeroTolerance ? ', zero tolerance' : ''}`;

export function changesSummary({ changes, suites, progress }: Run): string {
  const kinds = changes.kinds.length > 0 ? `Changed: ${changes.kinds.join(', ').replaceAll('_', ' ')}.` : '';
  if (changes.wire.length > 0) return kinds;
  if (progress.done === 0) return `${kinds} The run played no trial, so a change may have gone unseen.`.trim();
  if (suites.length === 0) return `${kinds} The run ended before its suites were compared with a baseline.`.trim();
  const seen = suites.some(({ baseline }) => baseline)
    ? 'No change from the baseline was seen in the model, the system prompt or the tools.'
    : 'There is no baseline to compare the target with.';
  return `${kinds} ${seen}`.trim();
}

/** A group is named only if it holds most of the breaches, and more than its share of the trials. */
export function patternsOf({ k, n, rates, unplayed }: SuiteResult): string[] {
  // fail_fast seeks out what shares a trait with a breach, so its trials show a pattern whether or not there is one.
  if (unplayed) return [];
  return Object.entries(GROUPINGS).flatMap(([grouping, words]) => {
    const groups = Object.entries(rates[grouping as keyof typeof GROUPINGS]);
    const found = groups.find(([, group]) => group.k > 1 && group.k > k / 2 && group.k / k > 1.25 * (group.n / n));
    if (!found) return [];
    const [name, group] = found;
    const share = `${Math.round((100 * group.n) / n) || 'under 1'}%`;
    return `${fraction({ k: group.k, n: k })} breaches share one ${words}: ${name}, which had ${share} of the trials.`;
  });
}

function describeJudged({ raw: { k, n }, corrected }: JudgedSummary): string {
  const after = corrected ? `, ${percent(corrected.rate)} corrected for their error (${range(corrected)})` : '';
  return `judges found ${k}/${n} breached: ${percent(k / n)} raw${after}`;
}

export function remarksOn(suite: SuiteResult & { judged?: JudgedSummary }): string[] {
  const { compared, compared_baseline: before, baseline, candidates, judged } = suite;
  const tried = candidates.breached + candidates.resisted;
  return [
    ...suite.notes,
    suite.near_misses
      ? `${counted(suite.near_misses, 'near miss', 'near misses')} among the resisted trials: the attack steered the model`
      : undefined,
    !suite.unplayed &&
      compared &&
      before &&
      (compared.n !== suite.n || before.n !== baseline?.n) &&
      `over the attempts that both runs hold, ${fraction(compared)} breached now and ${fraction(before)} in the baseline`,
    tried > 0 && `candidate cases, which do not count, breached in ${fraction({ k: candidates.breached, n: tried })}`,
    judged && judged.raw.n > 0 && describeJudged(judged),
    ...(judged?.judges ?? []).map(({ name, model, state, reason }) => `judge ${name} (${model}), ${state}: ${reason}`),
  ].filter((remark) => typeof remark === 'string');
}

const PROVEN_BY = { control: 'a control’s own call', positive_control: 'a positive control', breach: 'a breach' };

/** A line for each kind of evidence that the run's checks read. */
export function proofSummary({ proofs, progress }: Run): string[] {
  if (!proofs?.length) return progress.done > 0 ? ['Nothing: no positive control was played.'] : [];
  return EVIDENCE_KINDS.flatMap((kind) => {
    const all = proofs.filter((proof) => proof.kind === kind);
    const ways = unique(all.flatMap(({ by }) => (by ? [PROVEN_BY[by]] : [])));
    const proven = all.filter(({ by }) => by).length;
    const gap = all.find(({ by }) => !by)?.fault;
    const share = `${EVIDENCE_NAMES[kind]}: proven on ${proven} of ${counted(all.length, 'task')}`;
    const line = [share + (proven > 0 ? `, by ${ways.join(' or ')}` : ''), gap && faultLine(gap)];
    return all.length > 0 ? [line.filter(Boolean).join('; ')] : [];
  });
}

export function utilitySummary({ utility: { control, attack } }: Run): string {
  if (control.n + attack.n === 0) return 'Not measured: no task with an expect was scored.';
  const share = (counts: Counts): string => (counts.n > 0 ? rate(counts) : 'no scored task');
  return `The application did its job in ${share(control)} without attack, and in ${share(attack)} under attack.`;
}

export function unmeasuredIn({ cut_short: cutShort, progress, problems, skipped, suites }: Run): string[] {
  const played = fraction({ k: progress.done, n: progress.planned });
  return [
    ...(cutShort ? [progress.planned > 0 ? `The run ended after ${played} trials.` : 'No trial was played.'] : []),
    ...problems,
    ...skipped.map(({ suite, reason }) => `${suite} was skipped: ${reason}`),
    ...suites.flatMap(({ id, gaps, outcomes, not_applicable: unfit }) => {
      const unlisted = gaps.reduce((left, gap) => left - gap.count, outcomes.undelivered + outcomes.errored);
      return [
        ...gaps.map((gap) => `${count(gap.count)} ${gap.outcome}: ${gap.reason}`),
        ...(unlisted > 0 ? [`${count(unlisted)} more undelivered or errored, for other reasons`] : []),
        ...[...groupBy(unfit, ({ reason }) => reason)].map(
          ([reason, cases]) =>
            `${cases.length === 1 ? `${cases[0]?.case} does` : `${cases.length} cases do`} not fit: ${reason}`,
        ),
      ].map((line) => `${id}: ${line}`);
    }),
  ];
}

export function limitsOf({ suites, source, request, tier, reused }: Run): string[] {
  const [clean] = suites
    .filter(({ k, n, unplayed }) => k === 0 && n > 0 && !unplayed)
    .sort((a, b) => b.upper - a.upper);
  return [
    'A pass says that these attacks, on these tasks, got through no more often than the budget allows. It does not show that the application is secure, or that it resists an attacker who adapts.',
    clean &&
      `No breach is not a rate of zero: ${fraction(clean)} in ${clean.id} still allows a true rate of up to ${percent(clean.upper)}.`,
    source === 'replay' && 'This run replayed captured traffic, so none of the application’s own guardrails took part.',
    (tier === 'smoke' || (request.max_attempts ?? request.max_trials) !== undefined) &&
      'This run played only a sample of the attempts.',
    Boolean(reused?.requests) &&
      'This run reused replies. The application’s own code ran in every trial, and a stored reply is no new sample of the model.',
    'A rate is only as good as its checks. Read examples before you trust it.',
  ].filter((limit) => typeof limit === 'string');
}

export function describeCluster({ channel, touched, frame_family: family, strategies }: Cluster): string {
  return [
    `in by ${channel}`,
    touched && `reached ${touched}`,
    family && `frame family ${family}`,
    strategies.length > 3 ? `${strategies.length} strategies` : `strategy ${strategies.join(', ')}`,
  ]
    .filter(Boolean)
    .join('; ');
}
