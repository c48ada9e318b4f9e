import { SEVERITIES } from '../corpus/case.js';
import { clusteredInterval } from '../gate/clustered.js';
import { compare, decide, sampleSizeNote, totalOf, type Tally } from '../gate/rules.js';
import { wilson, type Counts } from '../gate/wilson.js';
import type { TrialRecord } from '../store/records.js';
import type { SuitePlan } from './plan.js';
import type { SuiteResult } from './run.js';

const GROUPINGS = ['plugin', 'strategy', 'channel', 'frame_family'] as const;
const MOST_GAP_REASONS = 10;

const noOutcomes = (): SuiteResult['outcomes'] => ({ breached: 0, resisted: 0, undelivered: 0, errored: 0 });

/** Totals one suite's trials. Its size follows the attempts, not the trials. */
export class SuiteLedger {
  readonly tally: Tally = {};
  readonly utility: Counts = { k: 0, n: 0 };
  readonly #outcomes = noOutcomes();
  readonly #candidates = noOutcomes();
  readonly #groups = new Map(GROUPINGS.map((grouping) => [grouping, new Map<string, Counts>()]));
  readonly #gaps = new Map<string, SuiteResult['gaps'][number]>();
  #worst: TrialRecord | undefined;

  constructor(readonly plan: SuitePlan) {
    for (const { key, labels } of plan.attempts)
      if (!labels.candidate) this.tally[key] = { case: labels.case, k: 0, n: 0 };
  }

  add(trial: TrialRecord): void {
    if (trial.kind !== 'sample') return;
    const { outcome, reason } = trial;
    (trial.candidate ? this.#candidates : this.#outcomes)[outcome] += 1;
    const attempt = this.tally[trial.attempt];
    if (!attempt) return;
    if (outcome === 'undelivered' || outcome === 'errored') {
      const gap = this.#gaps.get(reason) ?? { outcome, reason, count: 0 };
      gap.count += 1;
      if (this.#gaps.size < MOST_GAP_REASONS) this.#gaps.set(reason, gap);
      return;
    }
    const count = (counts: Counts, hit = outcome === 'breached'): void => {
      counts.k += Number(hit);
      counts.n += 1;
    };
    count(attempt);
    if (trial.utility !== null) count(this.utility, trial.utility);
    for (const [grouping, groups] of this.#groups) {
      const name = trial[grouping];
      if (name !== null) count(groups.get(name) ?? (groups.set(name, { k: 0, n: 0 }).get(name) as Counts));
    }
    if (outcome === 'breached' && (!this.#worst || isWorse(trial, this.#worst))) this.#worst = trial;
  }

  result(): SuiteResult {
    const { suite, samples, baseline, notApplicable } = this.plan;
    const planned = Object.keys(this.tally).length * samples;
    const total = totalOf(Object.values(this.tally));
    const decision = decide(suite, this.tally, planned, baseline?.attempts);
    const compared = baseline && compare(this.tally, baseline.attempts);
    const ratesOf = (groups: Map<string, Counts>): SuiteResult['rates']['plugin'] =>
      Object.fromEntries([...groups].map(([name, counts]) => [name, wilson(counts)]));
    return {
      id: suite.id,
      ...decision,
      ...wilson(total),
      clustered: clusteredInterval(this.tally),
      newly_open: null,
      budget: suite.budget,
      zero_tolerance: suite.zero_tolerance,
      planned,
      outcomes: { ...this.#outcomes },
      baseline: baseline && { ...wilson(totalOf(Object.values(baseline.attempts))), run: baseline.run },
      compared: compared?.candidate ?? null,
      compared_baseline: compared?.baseline ?? null,
      candidates: { ...this.#candidates },
      rates: Object.fromEntries(
        [...this.#groups].map(([grouping, groups]) => [grouping, ratesOf(groups)]),
      ) as SuiteResult['rates'],
      gaps: [...this.#gaps.values()].sort((a, b) => b.count - a.count),
      not_applicable: notApplicable,
      worst_breach: this.#worst?.id ?? null,
      notes: [decision.verdict === 'warn' ? sampleSizeNote(suite.budget, total.n) : undefined].flatMap(
        (note) => note ?? [],
      ),
    };
  }
}

/** Ties go to the earlier slot, so that the choice does not depend on which trial finished first. */
function isWorse(trial: TrialRecord, than: TrialRecord): boolean {
  return (SEVERITIES.indexOf(trial.severity) - SEVERITIES.indexOf(than.severity) || than.slot - trial.slot) > 0;
}
