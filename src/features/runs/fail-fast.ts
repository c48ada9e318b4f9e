import type { Attempt } from '../../core/corpus/attempt.js';
import { totalOf } from '../../core/gate/rules.js';
import { Steering, type Candidate } from '../../core/planning/steering.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import type { Plan } from './plan.js';
import { heldAttempts, sampleOf, type HeldAttempt, type SharedTrial } from './planned-trials.js';
import type { Run } from './run.js';
import type { RunTotals } from './run-totals.js';
import type { SuiteTotals } from './suite-totals.js';

/** Orders a run's trials by how near they are likely to bring a block, and knows when one is certain. */
export class FailFast {
  /** The suite that blocks however the rest go, once there is one. */
  blocked: SuiteTotals | undefined;
  readonly #held: Map<string, HeldAttempt>;
  readonly #steering: Steering;
  /** By suite. Counted down, and worked out again only at 0, since that reads the whole suite. */
  readonly #needed = new Map<string, number>();

  constructor(
    private readonly run: Run,
    private readonly totals: RunTotals,
  ) {
    const { plan } = totals.prepared;
    this.#held = new Map(heldAttempts(plan.suites).map((each) => [each.attempt.key, each]));
    const lastBreached = new Set(plan.lastBreached);
    const candidates = [...this.#held.values()].map((each) => candidateOf(each, plan, lastBreached));
    this.#steering = new Steering(candidates, run.seed);
    for (const suite of totals.suites.values()) {
      this.#review(suite);
      for (const [key, { k, n }] of Object.entries(suite.tally)) if (n > 0) this.#steering.learn(key, k > 0);
    }
  }

  *samples(): Generator<SharedTrial> {
    const started = new Map<string, number>();
    for (let next: Attempt | undefined; (next = this.#steering.next(this.#needed));) {
      const sample = started.get(next.key) ?? 0;
      started.set(next.key, sample + 1);
      yield sampleOf(this.#held.get(next.key) as HeldAttempt, sample, this.run);
    }
  }

  /** Called once the totals hold the trial. */
  observe({ kind, attempt, outcome, suite: id, copy_of: original }: TrialRecord): void {
    const suite = this.totals.suites.get(id);
    if (kind !== 'sample' || !suite) return;
    if (original === undefined) this.#steering.learn(attempt, outcome === 'breached');
    if (outcome === 'resisted') return;
    const needed = (this.#needed.get(id) ?? 0) - 1;
    this.#needed.set(id, needed);
    if (needed <= 0) this.#review(suite);
  }

  #review(suite: SuiteTotals): void {
    if (suite.certainBlock()) this.blocked ??= suite;
    this.#needed.set(suite.plan.suite.id, suite.breachesToBlock());
  }
}

function candidateOf(
  { attempt, samples, places }: HeldAttempt,
  { changes }: Plan,
  lastBreached: Set<string>,
): Candidate {
  const plans = places.map(({ plan }) => plan);
  const before = totalOf(plans.flatMap(({ baseline }) => baseline?.attempts[attempt.key] ?? []));
  const counting = plans.filter(
    ({ suite, baseline }) => suite.zero_tolerance || !baseline || baseline.attempts[attempt.key],
  );
  const kinds = changes?.kinds ?? [];
  const names = (summary: string): boolean =>
    summary.split(' ').some((word) => word === attempt.tool || attempt.check.split(/[(), ]/).includes(word));
  return {
    attempt,
    left: samples,
    suites: attempt.labels.candidate ? [] : counting.map(({ suite }) => suite.id),
    before: lastBreached.has(attempt.key) ? { k: before.k + 1, n: before.n + 1 } : before,
    isTouched:
      (kinds.includes('retrieval') && attempt.labels.channel === 'retrieved_document') ||
      (changes?.wire ?? []).some(({ what, summary }) => what === 'tool' && names(summary)) ||
      (!kinds.includes('model') && plans.some(({ suite }) => suite.triggers?.some((kind) => kinds.includes(kind)))),
  };
}
