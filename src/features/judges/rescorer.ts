import { RequestError, UserError } from '../../base/errors.js';
import { timedId } from '../../base/timed-id.js';
import { faultText } from '../../core/fault/fault.js';
import { trialId, type TrialRecord } from '../../core/transcript/records.js';
import { scanTrials } from '../../adapters/store/store.js';
import { withPauses } from '../../adapters/threads/pause.js';
import type { JobStarter } from '../../engine/scheduler/jobs.js';
import { checkOfAttempt, recordOfScore, type JudgePanel } from '../../engine/trial/outcome.js';
import { scoreAside } from '../../engine/trial/score-aside.js';
import type { RunContext } from '../runs/context.js';
import { hasEnded, type Run } from '../runs/run.js';
import type { Runs } from '../runs/runs.js';
import { RunTotals } from '../runs/run-totals.js';
import { planWithChecks } from './rescore-plan.js';
import { doubted } from '../runs/ending.js';
import { NO_SPEND } from '../../core/transcript/spend.js';

const MOST_AT_ONCE = 4;

export type RescorerParts = Pick<RunContext, 'config' | 'corpus' | 'store' | 'jobs' | 'scheduler'> & {
  judges: JudgePanel;
};

/** Scores stored transcripts again, as a new run. It has no engine, so it cannot reach the application. */
export class Rescorer {
  readonly #jobs: JobStarter<string, void>;

  constructor(
    private readonly parts: RescorerParts,
    private readonly runs: Runs,
  ) {
    const message = (): string => `${MOST_AT_ONCE} runs are being scored again already; wait for one, or cancel it`;
    this.#jobs = parts.jobs.define({
      name: 'rescoring',
      limit: { most: MOST_AT_ONCE, message },
      work: ({ id, input }, signal) => this.#rescore(id, input, signal),
      abandon: (id, why) => runs.abandon(id, why),
    });
  }

  async start(id: string, check: string | undefined): Promise<Run> {
    const { runStore } = this.runs;
    const original = await runStore.get(id);
    if (original.status !== 'done') throw new RequestError('conflict', `run ${id} is ${original.status}, not done`);
    const prepared = await runStore.preparation(id);
    if (!prepared || original.progress.done === 0)
      throw new RequestError('conflict', `run ${id} has no stored trial to score`);
    const plan = await withPauses(planWithChecks(prepared, this.parts.corpus, this.parts.config, check));
    const run = runFrom(original);
    await this.#jobs.start(id, run.id, async () => {
      await runStore.add(run);
      // Its controls were the original's, and cost it nothing.
      await runStore.savePreparation(run.id, { ...prepared, plan, survey: { ...prepared.survey, tokens: 0 } });
    });
    return run;
  }

  async #rescore(id: string, originalId: string, signal: AbortSignal): Promise<void> {
    const { store, scheduler } = this.parts;
    const { runStore, ending } = this.runs;
    const [run, original, prepared] = [
      await runStore.get(id),
      await runStore.get(originalId),
      await runStore.preparation(id),
    ];
    if (hasEnded(run)) return;
    if (!prepared) throw new UserError('its plan was never stored');
    const totals = await RunTotals.load(store, id, prepared);
    const checks = new Map(
      prepared.plan.suites.flatMap(({ suite, attempts }) =>
        attempts.map((each) => [`${suite.id}/${each.key}`, checkOfAttempt(each)] as const),
      ),
    );
    const score = async (earlier: TrialRecord): Promise<void> => {
      const check = checks.get(`${earlier.suite}/${earlier.attempt}`);
      if (check === undefined || totals.stored.has(earlier.slot)) return;
      totals.add(await this.#score(id, earlier, check, signal));
    };
    await runStore.showProgress(id, totals, scheduler.each(scanTrials(store, originalId), score));
    const scored = await totals.scored(
      run,
      this.parts,
      original.cut_short ? `run ${originalId} was cut short` : undefined,
    );
    await ending.finish(await ending.reviewed({ ...scored, ...standingDoubt(original, scored.suites) }, prepared.plan));
  }

  async #score(run: string, earlier: TrialRecord, check: string, signal: AbortSignal): Promise<TrialRecord> {
    const { store, corpus, judges } = this.parts;
    const transcript = (await store.trials.get(earlier.run, earlier.slot))?.transcript;
    if (!transcript) throw new UserError(`the transcripts of run ${earlier.run} have been pruned`);
    const score = await scoreAside(transcript, check, { checks: corpus.checks, judges }, signal);
    signal.throwIfAborted();
    const trial: TrialRecord = {
      ...earlier,
      id: trialId(run, earlier.slot),
      run,
      ...recordOfScore(score),
      tokens: score.judgeTokens ?? 0,
      ...(score.judgeSpend ?? NO_SPEND),
      reused: undefined,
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
    later_control_tokens: 0,
    overhead: undefined,
    scorers: {},
  };
}

/** A run that was inconclusive for a fault of its own, and not for its scores, stays so whatever scores it. */
function standingDoubt({ verdict, reason, fault, suites }: Run, rescored: Run['suites']): Partial<Run> {
  if (fault) return { verdict: 'inconclusive', reason: faultText(fault), fault, suites: doubted(rescored, fault) };
  // A run of format version 1 has no `fault`. One that failed was stored with no planned trial.
  return verdict === 'inconclusive' && suites.every(({ planned }) => planned === 0) ? { verdict, reason } : {};
}
