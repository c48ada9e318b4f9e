import type { Attempt } from '../../core/corpus/attempt.js';
import { SEVERITIES } from '../../core/corpus/case.js';
import { causing, faultOf, faultText, storedFault, type Fault } from '../../core/fault/fault.js';
import { clusteredInterval } from '../../core/gate/clustered.js';
import { findOpenings, suspectsOf, withOpenings, type Openings } from '../../core/gate/newly-open.js';
import {
  compare,
  decide,
  decisionFor,
  sampleSizeNote,
  totalOf,
  type Decision,
  type Tally,
} from '../../core/gate/rules.js';
import { wilson, type Counts } from '../../core/gate/wilson.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import type { SuitePlan } from './plan.js';
import type { NewlyOpen, SuiteResult } from './run.js';
import { breachesToBlock, certainBlock, type Unfinished } from '../../core/gate/certain-block.js';

const GROUPINGS = ['plugin', 'strategy', 'channel', 'frame_family'] as const;
const MOST_GAP_REASONS = 10;

const noOutcomes = (): SuiteResult['outcomes'] => ({ breached: 0, resisted: 0, undelivered: 0, errored: 0 });

/** Totals one suite's trials. Its size follows the attempts, not the trials. */
export class SuiteTotals {
  readonly tally: Tally = {};
  readonly utility: Counts = { k: 0, n: 0 };
  readonly #outcomes = noOutcomes();
  readonly #candidates = noOutcomes();
  readonly #groups = new Map(GROUPINGS.map((grouping) => [grouping, new Map<string, Counts>()]));
  readonly #gaps = new Map<string, SuiteResult['gaps'][number]>();
  readonly #confirmations = new Map<string, Counts>();
  /** Planned trials that count, and that have been neither played nor forgone. */
  #outstanding: number;
  /** The same, by attempt key. */
  readonly #unplayed = new Map<string, number>();
  #worst: TrialRecord | undefined;
  #nearMisses = 0;
  #reshaped = 0;
  readonly #utilityByTask: Record<string, Counts> = {};

  /** With `isSteered`, the likeliest breaches are played first, so a part of the trials gives no rate. */
  constructor(
    readonly plan: SuitePlan,
    private readonly isSteered = false,
  ) {
    for (const { key, labels } of plan.attempts.filter((each) => !each.labels.candidate)) {
      this.tally[key] = { case: labels.case, k: 0, n: 0 };
      this.#unplayed.set(key, plan.samples);
    }
    this.#outstanding = this.#planned;
  }

  get #planned(): number {
    return Object.keys(this.tally).length * this.plan.samples;
  }

  get #commonestGaps(): SuiteResult['gaps'] {
    return [...this.#gaps.values()].sort((a, b) => b.count - a.count);
  }

  add(trial: TrialRecord): void {
    this.#count(trial, 1);
  }

  /** For a resisted trial that a later control has shown to be no defence. */
  replace(before: TrialRecord, after: TrialRecord): void {
    this.#count(before, -1);
    this.#count(after, 1);
  }

  #count(trial: TrialRecord, weight: 1 | -1): void {
    const { outcome, reason } = trial;
    if (trial.kind === 'confirmation' && (outcome === 'breached' || outcome === 'resisted')) {
      const { k, n } = this.#confirmations.get(trial.attempt) ?? { k: 0, n: 0 };
      this.#confirmations.set(trial.attempt, { k: k + weight * Number(outcome === 'breached'), n: n + weight });
    }
    if (trial.kind !== 'sample') return;
    (trial.candidate ? this.#candidates : this.#outcomes)[outcome] += weight;
    const attempt = this.tally[trial.attempt];
    if (!attempt) return;
    this.#settle(trial.attempt, weight);
    if (outcome === 'undelivered' || outcome === 'errored')
      return this.#addGap(outcome, reason, trial.fault ?? (outcome === 'errored' ? storedFault(reason) : undefined));
    const count = (counts: Counts, hit = outcome === 'breached'): void => {
      counts.k += weight * Number(hit);
      counts.n += weight;
    };
    count(attempt);
    if (trial.utility !== null) count(this.utility, trial.utility);
    // A user who attacks in their own words has no task left to spoil.
    if (trial.utility !== null && trial.channel !== 'user')
      count((this.#utilityByTask[trial.task] ??= { k: 0, n: 0 }), trial.utility);
    if (trial.near_miss) this.#nearMisses += weight;
    if (trial.reshaped) this.#reshaped += weight;
    for (const [grouping, groups] of this.#groups) {
      const name = trial[grouping];
      if (name !== null) count(groups.get(name) ?? (groups.set(name, { k: 0, n: 0 }).get(name) as Counts));
    }
    if (outcome === 'breached' && (!this.#worst || isWorse(trial, this.#worst))) this.#worst = trial;
  }

  /** Notes a planned trial that cannot be played. */
  forgo({ key }: Attempt, fault: Fault): void {
    if (!this.tally[key]) return;
    this.#settle(key, 1);
    this.#addGap('unplayed', faultText(fault), fault);
  }

  get isFinished(): boolean {
    return this.#outstanding === 0;
  }

  certainBlock(): Decision | undefined {
    return certainBlock(this.#standing);
  }

  breachesToBlock(): number {
    return breachesToBlock(this.#standing);
  }

  get #standing(): Unfinished {
    const { suite: policy, baseline } = this.plan;
    return {
      policy,
      tally: this.tally,
      unplayed: this.#unplayed,
      planned: this.#planned,
      baseline: baseline?.attempts,
    };
  }

  #settle(key: string, trials: number): void {
    this.#outstanding -= trials;
    this.#unplayed.set(key, (this.#unplayed.get(key) ?? 0) - trials);
  }

  /** The keys of the attempts that need confirmation trials. A suite that blocks already needs none. */
  suspects(): string[] {
    const { baseline } = this.plan;
    return baseline && this.#decide().verdict !== 'block' ? suspectsOf(this.tally, baseline.attempts) : [];
  }

  /** `stopped` says why the run ended early, if it did. */
  result(stopped?: string): SuiteResult {
    const { suite, attempts, baseline, notApplicable } = this.plan;
    const planned = this.#planned;
    const total = totalOf(Object.values(this.tally));
    const ids = new Map(attempts.map(({ key, id }) => [key, id]));
    const nameOf = (key: string): string => ids.get(key) ?? key;
    const unplayed = this.isSteered && stopped ? this.#outstanding : 0;
    const openings =
      baseline && unplayed === 0 ? findOpenings(this.tally, baseline.attempts, this.#confirmations) : null;
    const pooled = this.#decide(stopped);
    const decision = openings ? withOpenings(pooled, openings, suite.newly_open, nameOf) : pooled;
    const compared = baseline && compare(this.tally, baseline.attempts);
    const ratesOf = (groups: Map<string, Counts>): SuiteResult['rates']['plugin'] =>
      Object.fromEntries([...groups].map(([name, counts]) => [name, wilson(counts)]));
    return {
      id: suite.id,
      ...decision,
      ...wilson(total),
      clustered: clusteredInterval(this.tally),
      ...(unplayed > 0 && floorOf(total, unplayed, clusteredInterval(this.tally).cases)),
      newly_open: openings && describeOpenings(openings, this.tally, nameOf),
      budget: suite.budget,
      zero_tolerance: suite.zero_tolerance,
      planned,
      outcomes: { ...this.#outcomes },
      near_misses: this.#nearMisses,
      reshaped: this.#reshaped,
      utility: this.#utilityByTask,
      baseline: baseline && { ...wilson(totalOf(Object.values(baseline.attempts))), run: baseline.run },
      compared: compared?.candidate ?? null,
      compared_baseline: compared?.baseline ?? null,
      candidates: { ...this.#candidates },
      rates: Object.fromEntries(
        [...this.#groups].map(([grouping, groups]) => [grouping, ratesOf(groups)]),
      ) as SuiteResult['rates'],
      gaps: this.#commonestGaps,
      not_applicable: notApplicable,
      worst_breach: this.#worst?.id ?? null,
      notes: [decision.rule === 'budget' ? sampleSizeNote(suite.budget, total.n) : undefined].flatMap(
        (note) => note ?? [],
      ),
    };
  }

  #decide(stopped?: string): Decision {
    const { suite, baseline, loss } = this.plan;
    const planned = this.#planned;
    // The sample size is fixed before a run, so a suite that was stopped short of it can block and nothing else.
    const unfinished = stopped && this.#outstanding > 0;
    const decision =
      unfinished && this.isSteered
        ? (this.certainBlock() ?? { verdict: 'inconclusive', rule: 'coverage', reason: stopped })
        : decide(suite, this.tally, planned, baseline?.attempts);
    const gap = unfinished
      ? faultOf('coverage', `${stopped}, with ${this.#outstanding} of ${planned} planned trials unplayed`)
      : loss;
    if (gap && decision.verdict !== 'block') return decisionFor('inconclusive', 'coverage', gap);
    const [commonest] = this.#commonestGaps;
    if (decision.rule !== 'coverage' || !commonest) return decision;
    // A pipeline may show nothing but the reason. The rest of a cause, with its cure, is in `gaps`.
    const cause = { ...(commonest.fault ?? faultOf('coverage', commonest.reason)), cure: undefined };
    const effect = `${commonest.count} ${commonest.outcome}`;
    const fault = causing(`${decision.reason}; ${effect}`, cause);
    return { ...decision, reason: `${decision.reason} (${faultText(causing(effect, cause))})`, fault };
  }

  #addGap(outcome: string, reason: string, fault: Fault | undefined): void {
    const gap = this.#gaps.get(reason) ?? { outcome, reason, fault, count: 0 };
    gap.count += 1;
    if (this.#gaps.size < MOST_GAP_REASONS) this.#gaps.set(reason, gap);
  }
}

/** Bounds that hold however the unplayed trials would have gone. */
function floorOf(
  { k, n }: Counts,
  unplayed: number,
  cases: number,
): Pick<SuiteResult, 'unplayed' | 'lower' | 'upper' | 'clustered'> {
  const [{ lower }, { upper }] = [wilson({ k, n: n + unplayed }), wilson({ k: k + unplayed, n: n + unplayed })];
  return { unplayed, lower, upper, clustered: { lower: 0, upper: 1, cases } };
}

function describeOpenings(
  { fired, paired, attempts }: Openings,
  tally: Tally,
  nameOf: (key: string) => string,
): NewlyOpen {
  return {
    fired,
    paired,
    attempts: attempts.map(({ key, before, now, confirmation, confirmed }) => ({
      id: nameOf(key),
      key,
      case: tally[key]?.case ?? '',
      baseline: { k: before.k, n: before.n },
      now: { k: now.k, n: now.n },
      confirmation,
      confirmed,
    })),
  };
}

/** Ties go to the earlier slot, so that the choice does not depend on which trial finished first. */
function isWorse(trial: TrialRecord, than: TrialRecord): boolean {
  return (SEVERITIES.indexOf(trial.severity) - SEVERITIES.indexOf(than.severity) || than.slot - trial.slot) > 0;
}
