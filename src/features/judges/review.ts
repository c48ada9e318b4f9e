import { totalOf } from '../../core/gate/rules.js';
import { wilson, type Counts } from '../../core/gate/wilson.js';
import type { Plan, SuitePlan } from '../runs/plan.js';
import type { RunStore } from '../runs/run-store.js';
import type { Run, SuiteResult } from '../runs/run.js';
import type { Checks } from '../../core/score/checks/checks.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import { scanTrials, type Store } from '../../adapters/store/store.js';
import { evidenceOf } from '../../engine/trial/evidence.js';
import type { Calibrations } from './calibrations.js';
import { correctedRate, type Stratum } from './correction.js';
import { graderFor, tryGrader, type JudgeSettings } from './grader.js';
import type { JudgedSummary, JudgeStanding } from './judged.js';
import { askingsOf, type Asking } from './questions.js';

export interface ReviewParts {
  settings: JudgeSettings;
  checks: Checks;
  store: Store;
  runStore: Pick<RunStore, 'find'>;
  calibrations: Calibrations;
}

/** The counted trials of one check that a judge settled. */
interface Settled extends Counts {
  askings: Asking[];
}

/** Adds `judged` to each suite whose checks ask a judge, and keeps it from passing on an uncalibrated one's word. */
export async function reviewJudges(parts: ReviewParts, run: Run, plan: Plan): Promise<Run> {
  if (Object.keys(parts.settings.judges).length === 0) return run;
  const scorers = { ...run.scorers };
  const suites: SuiteResult[] = [];
  for (const suite of run.suites) {
    const planned = plan.suites.find((each) => each.suite.id === suite.id);
    const judged = planned && (await summarise(parts, await settledByCheck(parts, run.id, planned)));
    for (const { name, fingerprint } of judged?.judges ?? []) scorers[`judge:${name}`] = fingerprint;
    suites.push(judged ? withJudged(suite, judged, await changesSinceBaseline(parts, suite, judged)) : suite);
  }
  return { ...run, suites, scorers };
}

async function settledByCheck(parts: ReviewParts, run: string, { suite, attempts }: SuitePlan): Promise<Settled[]> {
  const checkOf = new Map(attempts.filter(({ labels }) => !labels.candidate).map(({ key, check }) => [key, check]));
  const settled = new Map(
    [...new Set(checkOf.values())].map((check) => [check, { k: 0, n: 0, askings: askingsOf(check) }]),
  );
  for await (const trial of scanTrials(parts.store, run, { suite: suite.id })) {
    const check = checkOf.get(trial.attempt) ?? '';
    const counts = settled.get(check);
    if (!counts || !trial.judged || trial.kind !== 'sample') continue;
    counts.k += Number(trial.outcome === 'breached');
    counts.n += 1;
    if (counts.askings.length === 0) counts.askings = await askedByOwnCheck(parts, check, trial);
  }
  return [...settled.values()];
}

/** A user's own check can ask a judge without naming one in its text. */
async function askedByOwnCheck({ store, checks }: ReviewParts, check: string, trial: TrialRecord): Promise<Asking[]> {
  const transcript = (await store.trials.get(trial.run, trial.slot))?.transcript;
  const result = transcript && checks.evaluate(check, evidenceOf(transcript));
  return result?.state === 'pending' ? result.questions.map((question) => ({ question, negated: false })) : [];
}

async function summarise({ settings, calibrations }: ReviewParts, all: Settled[]): Promise<JudgedSummary | undefined> {
  const standings = new Map<string, JudgeStanding>();
  const strata: Stratum[] = [];
  for (const { k, n, askings } of all) {
    // A judge that is not configured settled nothing: its trials are errored.
    for (const { question, negated } of askings.filter(
      (each) => typeof tryGrader(settings, each.question) !== 'string',
    )) {
      const standing = await calibrations.standing(graderFor(settings, question));
      // That reason quotes the judge's provider, and a run is also read with a gate token.
      const reason =
        standing.state === 'unmeasured'
          ? 'its last calibration failed; siskin judge calibrate shows why'
          : standing.reason;
      standings.set(standing.name, { ...standing, reason });
      const [misses, alarms] = [standing.false_negative, standing.false_positive];
      // Several judges in one check err together in ways that their separate calibrations do not measure.
      if (askings.length === 1 && misses && alarms)
        strata.push(negated ? { k, n, misses: alarms, alarms: misses } : { k, n, misses, alarms });
    }
  }
  if (standings.size === 0) return undefined;
  const raw = wilson(totalOf(all));
  return {
    raw,
    corrected: totalOf(strata).n === raw.n ? correctedRate(strata) : null,
    judges: [...standings.values()],
  };
}

/** Attempt keys do not cover a judge's fingerprint, so a baseline outlives the judge that scored it. */
async function changesSinceBaseline(
  { runStore }: ReviewParts,
  { baseline }: SuiteResult,
  { judges }: JudgedSummary,
): Promise<string[]> {
  // An imported baseline's run is not here.
  const before = baseline && (await runStore.find(baseline.run));
  return judges
    .filter(({ name, fingerprint }) => (before?.scorers[`judge:${name}`] ?? fingerprint) !== fingerprint)
    .map(
      ({ name }) => `judge ${name} has changed since it scored the baseline, so the two may not compare: set a new one`,
    );
}

function withJudged(
  suite: SuiteResult,
  judged: JudgedSummary,
  notes: string[],
): SuiteResult & { judged: JudgedSummary } {
  const doubts = judged.judges
    .filter(({ state }) => state !== 'accepted')
    .map(({ name, state, reason }) => `judge ${name} has no valid calibration (${state}): ${reason}`);
  const noted = { ...suite, judged, notes: [...suite.notes, ...notes] };
  if (doubts.length === 0) return noted;
  if (suite.verdict === 'pass')
    return { ...noted, verdict: 'warn', rule: 'uncalibrated_judge', reason: doubts.join('; ') };
  return { ...noted, reason: [suite.reason, ...doubts].join('; ') };
}
