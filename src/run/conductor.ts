import { UserError } from '../base/errors.js';
import { messageOf } from '../base/values.js';
import { totalOf } from '../gate/rules.js';
import type { TrialRecord } from '../store/records.js';
import { scanTrials } from '../store/store.js';
import type { Baselines } from './baselines.js';
import type { RunContext } from './context.js';
import { SuiteLedger } from './ledger.js';
import { jobsOf, plannedTrials, planRun, suitesFor, type Plan } from './plan.js';
import { sourceNamed } from './play.js';
import type { TrialJob } from './queue.js';
import type { RunBook } from './run-book.js';
import { hasEnded, type Run } from './run.js';
import { surveyApplication, targetHash, type Survey } from './survey.js';

const PROGRESS_EVERY_MS = 200;

/** Takes a run from its controls to its verdict. */
export class Conductor {
  constructor(
    private readonly context: RunContext,
    private readonly book: RunBook,
    private readonly baselines: Baselines,
  ) {}

  /** Never rejects. An aborted run is left as it is, for whoever cancelled it or takes it over. */
  async conduct(id: string, signal: AbortSignal): Promise<void> {
    try {
      signal.throwIfAborted();
      const run = await this.book.amend(id, (queued) => ({
        status: 'running',
        started_at: queued.started_at ?? new Date().toISOString(),
      }));
      if (!hasEnded(run)) await this.book.finish(await this.#score(run, signal));
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof UserError)) this.context.log.error({ run: id, err: error }, 'the run failed');
      await this.book.abandon(id, messageOf(error));
    }
  }

  async #score(started: Run, signal: AbortSignal): Promise<Run> {
    const { store, queue, hooks, config } = this.context;
    const { plan, survey } = await this.#prepare(started, signal);
    const ledgers = new Map(plan.suites.map((each) => [each.suite.id, new SuiteLedger(each)]));
    const progress = { done: 0, planned: plannedTrials(plan) };
    let tokens = survey.tokens;
    const record = (trial: TrialRecord): void => {
      ledgers.get(trial.suite)?.add(trial);
      progress.done += 1;
      tokens += trial.tokens;
    };
    const played = new Set<number>();
    for await (const trial of scanTrials(store, started.id)) {
      played.add(trial.slot);
      record(trial);
    }
    const publish = (): Promise<Run> => this.book.amend(started.id, () => ({ progress: { ...progress }, tokens }));
    await publish();
    // Progress is a courtesy: a store that cannot be written also fails the next trial, and that ends the run.
    const ticker = setInterval(() => void publish().catch(() => undefined), PROGRESS_EVERY_MS);
    function* remaining(): Generator<TrialJob> {
      for (const job of jobsOf(plan, started))
        if (!played.has(job.slot) && !survey.unusable[job.attempt.task.id]) yield job;
    }
    await queue
      .dispatch({ jobs: remaining(), concurrency: () => config.concurrency, onResult: record, signal })
      .finally(() => clearInterval(ticker));

    const checks = plan.suites.flatMap(({ attempts }) => attempts.map(({ check }) => check));
    let run: Run = {
      ...(await publish()),
      suites: [...ledgers.values()].map((ledger) => ledger.result()),
      skipped: plan.skipped,
      utility: { control: survey.utility, attack: totalOf([...ledgers.values()].map(({ utility }) => utility)) },
      scorers: Object.assign(
        {},
        ...[...new Set(checks)].map((check) => this.context.corpus.checks.versionsOf(check)),
      ) as Run['scorers'],
    };
    for (const hook of hooks) run = (await hook.review?.(run, plan)) ?? run;
    return run;
  }

  /** The plan is stored, so that a replica that takes the run over plays the same trials and later readers have it. */
  async #prepare(run: Run, signal: AbortSignal): Promise<{ plan: Plan; survey: Survey }> {
    const { corpus, hooks } = this.context;
    const stored = await this.book.preparation(run.id);
    if (stored) return stored;
    for (const hook of hooks) await hook.starting?.(run, signal);
    const survey = await surveyApplication(
      this.context,
      sourceNamed(this.context, run.source),
      suitesFor(run.request, corpus),
      signal,
    );
    await this.book.amend(run.id, () => ({
      problems: Object.values(survey.unusable),
      target_hash: targetHash(survey.target),
      tokens: survey.tokens,
    }));
    if (survey.fatal) throw new UserError(survey.fatal);
    const prepared = { survey, plan: planRun(run.request, corpus, survey, await this.baselines.current()) };
    await this.book.savePreparation(run.id, prepared);
    return prepared;
  }
}
