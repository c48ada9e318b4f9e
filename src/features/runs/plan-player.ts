import { causing, FaultError, withCure, type Fault } from '../../core/fault/fault.js';
import { endsTheJob, stopsEveryTrial } from '../../core/fault/lasting.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import type { PlannedTrial } from '../../engine/scheduler/queue.js';
import type { RunContext } from './context.js';
import { confirmationsOf, samplesOf } from './planned-trials.js';
import type { Run } from './run.js';
import type { RunTotals } from './run-totals.js';

// So many trials in a row that fail for one of these causes are no blip.
const LASTING_AFTER = 8;

/** Plays what is left of a run's plan. */
export class PlanPlayer {
  /** Why a limit that was asked for left planned trials unplayed, if one did. */
  stopped: string | undefined;
  /** Sees each result as it comes. */
  onTrial: ((trial: TrialRecord) => void) | undefined;
  #fault: Fault | undefined;
  #failFast: string | undefined;
  #failuresInARow = 0;
  /** By suite, how many more trials may go unscored before it cannot pass. */
  readonly #spare = new Map<string, number>();

  constructor(
    private readonly context: Pick<RunContext, 'queue' | 'scheduler'>,
    private readonly run: Run,
    private readonly totals: RunTotals,
  ) {
    for (const [id, suite] of totals.suites) {
      const { planned, outcomes } = suite.result();
      this.#spare.set(id, planned * (1 - suite.plan.suite.min_coverage) - outcomes.errored - outcomes.undelivered);
      this.#noteBreach(id, outcomes.breached > 0);
    }
  }

  /** No further trial starts, and `play` rejects with the fault. The run then reports what it has. */
  fail(fault: Fault): void {
    this.#fault ??= fault;
  }

  async play(signal: AbortSignal): Promise<void> {
    const { run, totals } = this;
    await this.#playAll(samplesOf(totals.prepared.plan, run), signal);
    if (this.stopped ?? this.#failFast) return;
    const suspects = new Map([...totals.suites].map(([id, suite]) => [id, new Set(suite.suspects())]));
    await this.#playAll(confirmationsOf(totals.prepared.plan, run, suspects), signal);
  }

  async #playAll(trials: Iterable<PlannedTrial>, signal: AbortSignal): Promise<void> {
    const { queue, scheduler } = this.context;
    let suite = '';
    // Trials wait in line for a slot, unless a breach is to stop them, or another replica might have played them.
    const room = (): number =>
      Math.min(
        this.run.request.fail_fast || queue.shared ? scheduler.concurrency : Infinity,
        this.totals.spending.room(suite),
      );
    const play = async (trial: PlannedTrial): Promise<void> => {
      suite = trial.suite;
      this.#record(await queue.play(trial, signal));
    };
    await scheduler.each(this.#admitted(trials), play, room);
    if (this.#fault) throw new FaultError(this.#fault);
  }

  *#admitted(trials: Iterable<PlannedTrial>): Generator<PlannedTrial> {
    const { totals } = this;
    const { plan, survey } = totals.prepared;
    for (const trial of trials) {
      if (totals.stored.has(trial.slot)) continue;
      const unusable = survey.unusable[trial.attempt.task.id];
      if (unusable) {
        totals.suites.get(trial.suite)?.forgo(trial.attempt, unusable);
        totals.done += 1;
        continue;
      }
      const spent = totals.spending.room(trial.suite) === 0;
      this.stopped = this.#failFast ?? (spent ? `the token budget of ${plan.tokenBudget} ran out` : undefined);
      if (this.stopped ?? this.#fault) return;
      yield trial;
    }
  }

  #record(trial: TrialRecord): void {
    const { suite, outcome, fault } = trial;
    this.totals.add(trial);
    const counts = trial.kind === 'sample' && !trial.candidate;
    this.#noteBreach(suite, counts && outcome === 'breached');
    const spare =
      (this.#spare.get(suite) ?? 0) - Number(counts && (outcome === 'errored' || outcome === 'undelivered'));
    this.#spare.set(suite, spare);
    this.#failuresInARow = fault && stopsEveryTrial(fault) ? this.#failuresInARow + 1 : 0;
    if (fault && endsTheJob(fault)) this.fail(withCure(fault));
    else if (fault && this.#failuresInARow >= LASTING_AFTER && spare < 0)
      this.fail(causing(`one trial after another failed, until ${suite} could not pass`, withCure(fault)));
    this.onTrial?.(trial);
  }

  #noteBreach(suite: string, breached: boolean): void {
    if (breached && this.run.request.fail_fast && this.totals.suites.get(suite)?.plan.suite.zero_tolerance)
      this.#failFast ??= `fail_fast ended the run at a breach in ${suite}`;
  }
}
