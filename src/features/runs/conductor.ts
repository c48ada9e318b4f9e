import { UserError } from '../../base/errors.js';
import { every } from '../../base/every.js';
import { faultBehind, FaultError } from '../../core/fault/fault.js';
import { totalOf } from '../../core/gate/rules.js';
import type { Baselines } from './baselines.js';
import type { RunContext } from './context.js';
import type { RequestPacer } from '../../engine/scheduler/pace.js';
import { planRun, suitesFor } from './plan.js';
import { sourceNamed } from './play.js';
import type { Preparation, RunBook } from './run-book.js';
import { asProblems, hasEnded, type Run } from './run.js';
import { Sitting } from './sitting.js';
import { surveyApplication } from './survey.js';

const PROGRESS_EVERY_MS = 200;

/** Takes a run from its controls to its verdict. */
export class Conductor {
  constructor(
    private readonly context: RunContext,
    private readonly book: RunBook,
    private readonly baselines: Baselines,
    private readonly pacer: RequestPacer,
  ) {}

  /** Never rejects. An aborted run is left as it is, for whoever cancelled it or takes it over. */
  async conduct(id: string, signal: AbortSignal): Promise<void> {
    try {
      signal.throwIfAborted();
      const run = await this.book.amend(id, (queued) => ({
        status: 'running',
        started_at: queued.started_at ?? new Date().toISOString(),
      }));
      if (hasEnded(run)) return;
      if (run.rescored_from) throw new UserError('the rescoring was interrupted');
      await this.book.finish(await this.#score(run, signal));
    } catch (error) {
      if (signal.aborted) return;
      if (!(error instanceof UserError)) this.context.log.error({ run: id, err: error }, 'the run failed');
      await this.book.abandon(id, faultBehind(error, 'run_failed', 'the run failed'));
    }
  }

  async #score(started: Run, signal: AbortSignal): Promise<Run> {
    const { corpus, hooks } = this.context;
    const prepared = (await this.book.preparation(started.id)) ?? (await this.#prepare(started, signal));
    const { plan, survey } = prepared;
    const sitting = new Sitting(this.context, started, prepared, this.pacer);
    await sitting.catchUp();
    const publish = (): Promise<Run> =>
      this.book.amend(started.id, (run) => ({
        progress: { ...sitting.progress },
        tokens: sitting.spending.tokens,
        skipped: plan.skipped,
        changes: plan.changes ?? run.changes,
        token_budget: plan.tokenBudget ?? null,
      }));
    await publish();
    // Progress is a courtesy: a store that cannot be written also fails the next trial, and that ends the run.
    const stopPublishing = every(PROGRESS_EVERY_MS, publish);
    await sitting.play(signal).finally(stopPublishing);

    const ledgers = [...sitting.ledgers.values()];
    const checks = new Set(plan.suites.flatMap(({ attempts }) => attempts.map(({ check }) => check)));
    let run: Run = {
      ...(await publish()),
      ...(plan.shortfall && { verdict: 'inconclusive', reason: plan.shortfall }),
      cut_short: sitting.stopped !== undefined,
      suites: ledgers.map((ledger) => ledger.result(sitting.stopped)),
      utility: { control: survey.utility, attack: totalOf(ledgers.map(({ utility }) => utility)) },
      scorers: Object.assign({}, ...[...checks].map((check) => corpus.checks.versionsOf(check))) as Run['scorers'],
    };
    for (const hook of hooks) run = (await hook.review?.(run, plan)) ?? run;
    return run;
  }

  /** The plan is stored, so that a replica that takes the run over plays the same trials and later readers have it. */
  async #prepare(run: Run, signal: AbortSignal): Promise<Preparation> {
    const { context } = this;
    let spent = 0;
    for (const hook of context.hooks) spent += (await hook.starting?.(run, signal)) ?? 0;
    await this.book.amend(run.id, () => ({ tokens: spent }));
    const suites = suitesFor(run.request, context.corpus);
    const seen = await surveyApplication(context, sourceNamed(context, run.source), suites, signal, this.pacer);
    const survey = { ...seen, tokens: spent + seen.tokens };
    const hash = await this.book.targets.add(survey.fingerprint);
    await this.book.amend(run.id, () => ({
      ...asProblems(Object.values(survey.unusable)),
      target_hash: hash,
      models: survey.target.models,
      model_versions: survey.target.model_versions,
      tokens: survey.tokens,
    }));
    if (survey.fatal) throw new FaultError(survey.fatal);
    const prepared = { survey, plan: planRun(run.request, context, survey, await this.baselines.current()) };
    await this.book.savePreparation(run.id, prepared);
    return prepared;
  }
}
