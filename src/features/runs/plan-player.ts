import { causing, FaultError, withCure, type Fault } from '../../core/fault/fault.js';
import { endsTheJob, LASTING_AFTER, stopsEveryTrial } from '../../core/fault/lasting.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import { copyTrial } from '../../engine/player/copy.js';
import type { RunContext } from './context.js';
import { FailFast } from './fail-fast.js';
import { confirmationsOf, samplesByTask, type SharedTrial } from './planned-trials.js';
import { termsOf } from './reuse-plan.js';
import type { Objection } from './reuse-watch.js';
import type { Run } from './run.js';
import type { RunTotals } from './run-totals.js';

/** Plays what is left of a run's plan. */
export class PlanPlayer {
  /** Why a limit that was asked for left planned trials unplayed, if one did. */
  stopped: string | undefined;
  /** Sees each result as it comes. */
  onTrial: ((trial: TrialRecord) => void) | undefined;
  #fault: Fault | undefined;
  #failuresInARow = 0;
  readonly #failFast: FailFast | undefined;
  /** By suite, how many more trials may go unscored before it cannot pass. */
  readonly #spare = new Map<string, number>();

  constructor(
    private readonly context: Pick<RunContext, 'queue' | 'scheduler' | 'store'>,
    private readonly run: Run,
    private readonly totals: RunTotals,
  ) {
    const { plan, survey } = totals.prepared;
    for (const [id, suite] of totals.suites) {
      const { planned, outcomes } = suite.result();
      this.#spare.set(id, planned * (1 - suite.plan.suite.min_coverage) - outcomes.errored - outcomes.undelivered);
      for (const attempt of suite.plan.attempts) {
        const unusable = survey.unusable[attempt.task.id];
        for (let sample = 0; unusable && sample < suite.plan.samples; sample += 1) {
          suite.forgo(attempt, unusable);
          totals.done += 1;
        }
      }
    }
    // A plan of format version 1 leaves this to the request.
    this.#failFast = (plan.failFast ?? run.request.fail_fast) ? new FailFast(run, totals) : undefined;
  }

  /** Why the stored samples that it played back cannot stand, if they cannot. */
  get objection(): Objection | undefined {
    return this.totals.prepared.plan.reuse?.refused ? undefined : this.totals.reuse.objection;
  }

  /** No further trial starts, and `play` rejects with the fault. The run then reports what it has. */
  fail(fault: Fault): void {
    this.#fault ??= fault;
  }

  async play(signal: AbortSignal): Promise<void> {
    const { run, totals } = this;
    const { plan } = totals.prepared;
    await this.#playAll(this.#failFast?.samples() ?? samplesByTask(plan, run), signal);
    if (this.stopped ?? this.#failFast?.blocked ?? this.objection) return;
    const suspects = new Map([...totals.suites].map(([id, suite]) => [id, new Set(suite.suspects())]));
    await this.#playAll(confirmationsOf(plan, run, suspects), signal);
  }

  async #playAll(trials: Iterable<SharedTrial>, signal: AbortSignal): Promise<void> {
    const { queue, scheduler, store } = this.context;
    const { stored, spending } = this.totals;
    let suite = '';
    // Trials wait in line for a slot, unless a breach is to stop them, or another replica might have played them.
    const room = (): number =>
      Math.min(this.#failFast || queue.shared ? scheduler.concurrency : Infinity, spending.room(suite));
    const play = async ([trial, ...copies]: SharedTrial): Promise<void> => {
      suite = trial.suite;
      if (!stored.has(trial.slot)) this.#record(await queue.play(trial, signal));
      const wanted = copies.filter(({ slot }) => !stored.has(slot));
      for (const copy of await copyTrial(store.trials, trial, wanted)) this.#record(copy);
    };
    await scheduler.each(this.#admitted(trials), play, room);
    if (this.#fault) throw new FaultError(this.#fault);
  }

  *#admitted(trials: Iterable<SharedTrial>): Generator<SharedTrial> {
    const { prepared, stored, spending, reuse: watch } = this.totals;
    const { reuse } = prepared.plan;
    for (const shared of trials) {
      const [trial, ...copies] = shared;
      if (shared.every(({ slot }) => stored.has(slot)) || prepared.survey.unusable[trial.attempt.task.id]) continue;
      if (this.#fault || (watch.skew && !reuse?.refused)) return;
      const terms = reuse && termsOf(trial, reuse);
      const blocked = this.#failFast?.blocked?.plan.suite.id;
      const shortage = spending.shortage(trial.suite);
      if (
        blocked === undefined ? !shortage : !shortage && terms?.from === 'audit' && watch.breachedInStore.has(blocked)
      ) {
        yield [{ ...trial, reuse: terms }, ...copies];
        continue;
      }
      this.stopped ??= blocked === undefined ? shortage : `fail_fast ended the run once ${blocked} was sure to block`;
      // A block that rests on stored replies still waits for the trials that check them.
      if (shortage || !watch.breachedInStore.has(blocked ?? '')) return;
    }
  }

  #record(trial: TrialRecord): void {
    const { suite, outcome, fault } = trial;
    this.totals.add(trial);
    this.#failFast?.observe(trial);
    const counts = trial.kind === 'sample' && !trial.candidate;
    const spare =
      (this.#spare.get(suite) ?? 0) - Number(counts && (outcome === 'errored' || outcome === 'undelivered'));
    this.#spare.set(suite, spare);
    this.#failuresInARow = fault && stopsEveryTrial(fault) ? this.#failuresInARow + Number(!trial.copy_of) : 0;
    if (fault && endsTheJob(fault)) this.fail(withCure(fault));
    else if (fault && this.#failuresInARow >= LASTING_AFTER && spare < 0)
      this.fail(causing(`one trial after another failed, until ${suite} could not pass`, withCure(fault)));
    this.onTrial?.(trial);
  }
}
