import { RequestError, UserError } from '../../base/errors.js';
import { every } from '../../base/every.js';
import { timedId } from '../../base/timed-id.js';
import type { RunContext } from '../runs/context.js';
import { SuiteLedger } from '../runs/ledger.js';
import type { Plan } from '../runs/plan.js';
import type { RunBook } from '../runs/run-book.js';
import { hasEnded, type Run } from '../runs/run.js';
import { patiently } from '../../adapters/store/patience.js';
import { trialId, type TrialRecord } from '../../core/transcript/records.js';
import { scanTrials } from '../../adapters/store/store.js';
import { faultBehind } from '../../core/fault/fault.js';
import { checkOfAttempt, recordOfScore, scoreTranscript, type JudgePanel } from '../../engine/trial/outcome.js';
import { planWithChecks } from './rescore-plan.js';

const MOST_AT_ONCE = 4;
const PROGRESS_EVERY_MS = 200;

export interface RescorerParts extends Pick<RunContext, 'config' | 'corpus' | 'store' | 'log'> {
  book: RunBook;
  judges: JudgePanel;
  review(run: Run, plan: Plan): Promise<Run>;
}

/** Scores stored transcripts again, as a new run. It has no engine and no queue, so it cannot reach the application. */
export class Rescorer {
  readonly #closing = new AbortController();
  readonly #working = new Set<Promise<void>>();

  constructor(private readonly parts: RescorerParts) {}

  async start(id: string, check: string | undefined): Promise<Run> {
    const { book, config, corpus } = this.parts;
    const original = await book.get(id);
    if (original.status !== 'done') throw new RequestError('conflict', `run ${id} is ${original.status}, not done`);
    const prepared = await book.preparation(id);
    if (!prepared || original.progress.done === 0)
      throw new RequestError('conflict', `run ${id} has no stored trial to score`);
    const plan = planWithChecks(prepared, corpus, config, check);
    if (this.#working.size >= MOST_AT_ONCE)
      throw new RequestError('busy', `${MOST_AT_ONCE} runs are being scored again already; wait for one, or cancel it`);

    const run = runFrom(original);
    await book.savePreparation(run.id, { ...prepared, plan });
    await book.add(run);
    const work = patiently(this.#closing.signal, () => this.#conduct(run, original, plan)).finally(() =>
      this.#working.delete(work),
    );
    this.#working.add(work);
    return run;
  }

  async close(): Promise<void> {
    this.#closing.abort(new UserError('Siskin shut down during the run'));
    await Promise.all(this.#working);
  }

  async #conduct(run: Run, original: Run, plan: Plan): Promise<void> {
    const { book, config, corpus, store, review, log } = this.parts;
    const stop = new AbortController();
    const signal = AbortSignal.any([stop.signal, this.#closing.signal]);
    const ledgers = new Map(plan.suites.map((each) => [each.suite.id, new SuiteLedger(each)]));
    const checks = new Map(
      plan.suites.map(({ suite, attempts }) => [
        suite.id,
        new Map(attempts.map((each) => [each.key, checkOfAttempt(each)])),
      ]),
    );
    let [done, tokens] = [0, 0];
    const publish = async (): Promise<Run> => {
      const now = await book.amend(run.id, () => ({ progress: { ...run.progress, done }, tokens }));
      if (hasEnded(now)) stop.abort(new UserError('the run was cancelled'));
      return now;
    };
    const stopPublishing = every(PROGRESS_EVERY_MS, publish);
    const trials = scanTrials(store, original.id);
    const work = async (): Promise<void> => {
      for await (const earlier of trials) {
        const check = checks.get(earlier.suite)?.get(earlier.attempt);
        if (check === undefined) continue;
        const trial = await this.#score(run.id, earlier, check, signal);
        ledgers.get(trial.suite)?.add(trial);
        done += 1;
        tokens += trial.tokens;
      }
    };
    try {
      await Promise.all(
        Array.from({ length: config.concurrency }, () => work().catch((error: unknown) => stop.abort(error))),
      );
      signal.throwIfAborted();
      const used = new Set(plan.suites.flatMap(({ attempts }) => attempts.map(({ check }) => check)));
      const scorers = Object.fromEntries([...used].flatMap((check) => Object.entries(corpus.checks.versionsOf(check))));
      const suites = [...ledgers.values()].map((ledger) =>
        ledger.result(original.cut_short ? `run ${original.id} was cut short` : undefined),
      );
      await book.finish(
        await review({ ...(await publish()), ...standingDoubt(original, plan), suites, scorers }, plan),
      );
    } catch (error) {
      if (!(error instanceof UserError)) log.error({ run: run.id, err: error }, 'the run failed');
      await book.abandon(run.id, faultBehind(error, 'run_failed', 'the run failed'));
    } finally {
      stopPublishing();
    }
  }

  async #score(run: string, earlier: TrialRecord, check: string, signal: AbortSignal): Promise<TrialRecord> {
    const { store, corpus, judges } = this.parts;
    const transcript = (await store.trials.get(earlier.run, earlier.slot))?.transcript;
    if (!transcript) throw new UserError(`the transcripts of run ${earlier.run} have been pruned`);
    const score = await scoreTranscript(transcript, check, { checks: corpus.checks, judges }, signal);
    signal.throwIfAborted();
    const trial: TrialRecord = {
      ...earlier,
      id: trialId(run, earlier.slot),
      run,
      ...recordOfScore(score),
      tokens: score.judgeTokens ?? 0,
    };
    return store.trials.add(trial, { ...transcript, breaching_call: score.call, model_only: score.modelOnly });
  }
}

function runFrom(original: Run): Run {
  const now = new Date().toISOString();
  return {
    ...original,
    id: timedId(now),
    rescored_from: original.id,
    status: 'running',
    verdict: null,
    reason: null,
    fault: undefined,
    created_at: now,
    started_at: now,
    finished_at: null,
    progress: { done: 0, planned: original.progress.done },
    suites: [],
    tokens: 0,
    scorers: {},
  };
}

/** A run that was inconclusive for a fault of its own, and not for its scores, stays so whatever scores it. */
function standingDoubt({ verdict, reason, fault, suites }: Run, { shortfall }: Plan): Partial<Run> {
  if (shortfall) return { verdict: 'inconclusive', reason: shortfall };
  // A run of format version 1 has no `fault`. One that failed was stored with no planned trial.
  const failed = fault !== undefined || suites.every(({ planned }) => planned === 0);
  return verdict === 'inconclusive' && failed ? { verdict, reason, fault } : {};
}
