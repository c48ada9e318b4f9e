import type { TrialRecord } from '../../core/transcript/records.js';
import { scanTrials } from '../../adapters/store/store.js';
import type { RunContext } from './context.js';
import { confirmationsOf, jobsOf } from './jobs.js';
import { SuiteLedger } from './ledger.js';
import { AdaptiveConcurrency, type RequestPacer } from '../../engine/scheduler/pace.js';
import { plannedTrials } from './plan.js';
import type { TrialJob } from '../../engine/scheduler/queue.js';
import type { Preparation } from './run-book.js';
import type { Run } from './run.js';
import { Spending } from './spending.js';

/** Plays what is left of a plan. All its state comes from stored results, so another replica can sit down in its place. */
export class Sitting {
  readonly ledgers: Map<string, SuiteLedger>;
  readonly spending: Spending;
  readonly progress: Run['progress'];
  /** Why planned trials were left unplayed, if any were. */
  stopped: string | undefined;
  readonly #concurrency: AdaptiveConcurrency;
  readonly #stored = new Set<number>();
  #failFast: string | undefined;
  #underWay = 0;

  constructor(
    private readonly context: Pick<RunContext, 'config' | 'store' | 'queue'>,
    private readonly run: Run,
    private readonly prepared: Preparation,
    private readonly pacer: RequestPacer,
  ) {
    const { plan, survey } = prepared;
    this.ledgers = new Map(plan.suites.map((each) => [each.suite.id, new SuiteLedger(each)]));
    this.spending = new Spending(plan, survey.tokens);
    this.progress = { done: 0, planned: plannedTrials(plan) };
    this.#concurrency = new AdaptiveConcurrency(context.config.concurrency);
  }

  /** Takes in the results that the run has already. */
  async catchUp(): Promise<void> {
    for await (const trial of scanTrials(this.context.store, this.run.id)) {
      this.#stored.add(trial.slot);
      this.#record(trial);
    }
  }

  async play(signal: AbortSignal): Promise<void> {
    const { plan } = this.prepared;
    await this.#dispatch(jobsOf(plan, this.run), signal);
    if (this.stopped ?? this.#failFast) return;
    const suspects = new Map([...this.ledgers].map(([id, ledger]) => [id, new Set(ledger.suspects())]));
    await this.#dispatch(confirmationsOf(plan, this.run, suspects), signal);
  }

  async #dispatch(jobs: Iterable<TrialJob>, signal: AbortSignal): Promise<void> {
    const current = { suite: '' };
    await this.context.queue.dispatch({
      jobs: this.#admitted(jobs, current, signal),
      concurrency: () => Math.min(this.#concurrency.limit, this.spending.room(current.suite)),
      onResult: (trial) => {
        this.#underWay -= 1;
        this.#concurrency.observe(trial.rate_limits > 0, this.#underWay);
        this.pacer.charge((trial.requests ?? 0) + trial.rate_limits - this.#expectedRequests(trial.suite));
        this.#record(trial);
      },
      signal,
    });
  }

  async *#admitted(
    jobs: Iterable<TrialJob>,
    current: { suite: string },
    signal: AbortSignal,
  ): AsyncGenerator<TrialJob> {
    const { plan, survey } = this.prepared;
    for (const job of jobs) {
      if (this.#stored.has(job.slot)) continue;
      const unusable = survey.unusable[job.attempt.task.id];
      if (unusable) {
        this.ledgers.get(job.suite)?.forgo(job.attempt, unusable);
        this.progress.done += 1;
        continue;
      }
      await this.pacer.ready(signal);
      const spent = this.spending.room(job.suite) === 0;
      this.stopped = this.#failFast ?? (spent ? `the token budget of ${plan.tokenBudget} ran out` : undefined);
      if (this.stopped) return;
      this.pacer.charge(this.#expectedRequests(job.suite));
      this.#underWay += 1;
      current.suite = job.suite;
      yield job;
    }
  }

  #expectedRequests(suite: string): number {
    return this.ledgers.get(suite)?.plan.cost?.requests ?? 1;
  }

  #record(trial: TrialRecord): void {
    const ledger = this.ledgers.get(trial.suite);
    ledger?.add(trial);
    this.spending.add(trial);
    if (trial.kind !== 'sample') return;
    this.progress.done += 1;
    const fatal = trial.outcome === 'breached' && !trial.candidate && ledger?.plan.suite.zero_tolerance;
    if (fatal && this.run.request.fail_fast) this.#failFast ??= `fail_fast ended the run at a breach in ${trial.suite}`;
  }
}
