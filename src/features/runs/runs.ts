import PQueue from 'p-queue';
import type { TrialSource } from '../../engine/trial/source.js';
import { RequestError } from '../../base/errors.js';
import { timedId } from '../../base/timed-id.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import { playTrial } from '../../engine/player/player.js';
import type { PlannedTrial } from '../../engine/scheduler/queue.js';
import type { Abandonment } from '../../engine/scheduler/job.js';
import type { JobStarter } from '../../engine/scheduler/jobs.js';
import { Baselines } from './baselines.js';
import type { RunContext } from './context.js';
import { RunEnding } from './ending.js';
import { playGateRun } from './gate-run.js';
import { IdempotencyKeys } from './idempotency-keys.js';
import { LatestResults } from './latest-results.js';
import { MAX_QUEUED_RUNS, refuseSurelyOversized } from './limits.js';
import { suitesFor } from './plan.js';
import { RunStore } from './run-store.js';
import { hasEnded, type Run, type RunRequest } from './run.js';
import { NO_SPEND, NOTHING_REUSED } from '../../core/transcript/spend.js';

/** Starts, cancels and waits for runs. A run has the id of its job. */
export class Runs {
  readonly runStore: RunStore;
  readonly latest: LatestResults;
  readonly keys: IdempotencyKeys;
  readonly baselines: Baselines;
  readonly ending: RunEnding;
  readonly #jobs: JobStarter<null, void>;
  /** One at a time, so that two calls with one key cannot pass each other. */
  readonly #admitting = new PQueue({ concurrency: 1 });

  constructor(private readonly context: RunContext) {
    const { store, corpus, jobs } = context;
    this.runStore = new RunStore(store);
    this.latest = new LatestResults(store, corpus, this.runStore.unwritten);
    this.keys = new IdempotencyKeys(store, this.runStore);
    this.baselines = new Baselines(store);
    this.ending = new RunEnding(context, this.runStore, this.latest);
    const message = (): string => `${MAX_QUEUED_RUNS} runs are queued already; wait for one, or cancel it`;
    this.#jobs = jobs.define({
      name: 'run',
      inTurn: true,
      limit: { most: MAX_QUEUED_RUNS, message },
      work: ({ id }, signal) => playGateRun(context, this, id, signal),
      abandon: (id, why) => this.abandon(id, why),
    });
  }

  /** With an `idempotencyKey` that was seen before, gives the run that it started then. */
  start(request: RunRequest, idempotencyKey?: string): Promise<Run> {
    return this.#admitting.add(() => this.#admit(newRun(request, this.context), idempotencyKey));
  }

  async cancel(id: string): Promise<Run> {
    await this.context.jobs.cancel(id);
    return this.runStore.get(id);
  }

  abandon(id: string, why: Abandonment): Promise<void> {
    return this.ending.abandon(id, why, !this.context.queue.shared);
  }

  /** The run as soon as it has ended, or as it stands when `signal` aborts. */
  async waitFor(id: string, signal: AbortSignal): Promise<Run> {
    await this.context.jobs.store.ended(id, signal);
    return this.runStore.get(id);
  }

  /** The runs of every revision that are queued or running. */
  async live(): Promise<Run[]> {
    const runs = await Promise.all((await this.context.jobs.store.live()).map(({ id }) => this.runStore.find(id)));
    return runs.flatMap((run) => (run && !hasEnded(run) ? [run] : []));
  }

  /** Plays a trial of any replica's run, and stores it. */
  async play(planned: PlannedTrial, signal: AbortSignal): Promise<TrialRecord> {
    const { trial, transcript } = await playTrial(this.context, planned, signal);
    const stored = await this.context.store.trials.add(trial, transcript);
    for (const hook of this.context.hooks) hook.trialPlayed?.(trial);
    return stored;
  }

  async #admit(run: Run, key: string | undefined): Promise<Run> {
    const earlier = key === undefined ? undefined : await this.keys.earlierRun(key, run);
    if (earlier) return earlier;
    let isFirst = true;
    await this.#jobs.start(null, run.id, async () => {
      await this.runStore.add(run);
      isFirst = key === undefined || (await this.keys.claim(key, run));
      if (!isFirst) await this.cancel(run.id);
    });
    if (!isFirst) return this.#admit(newRun(run.request, this.context), key);
    this.context.log.info({ run: run.id, tier: run.tier, source: run.source }, 'run queued');
    return run;
  }
}

/** Refuses a request that this sidecar cannot honour, and gives its source. */
export function vetRequest(request: RunRequest, context: RunContext): TrialSource {
  const { config, corpus } = context;
  if (request.revision !== undefined && request.revision !== config.revision) {
    throw new RequestError('conflict', `revision: this sidecar serves "${config.revision}", not "${request.revision}"`);
  }
  refuseSurelyOversized(request, suitesFor(request, corpus), context);
  return context.sources.named(request.source);
}

function newRun(request: RunRequest, context: RunContext): Run {
  const { config, corpus } = context;
  const now = new Date().toISOString();
  return {
    id: timedId(now),
    status: 'queued',
    verdict: null,
    reason: null,
    target: config.target,
    revision: config.revision,
    tier: request.tier,
    source: vetRequest(request, context).name,
    seed: request.seed,
    request,
    created_at: now,
    started_at: null,
    finished_at: null,
    progress: { done: 0, planned: 0 },
    cut_short: false,
    suites: [],
    skipped: [],
    problems: [],
    faults: [],
    utility: { control: { k: 0, n: 0 }, attack: { k: 0, n: 0 } },
    changes: { kinds: [], everything: null, wire: [] },
    tokens: 0,
    usage: NO_SPEND.usage,
    cost: null,
    reused: NOTHING_REUSED,
    token_budget: null,
    models: [],
    model_versions: [],
    corpus: { hash: corpus.hash, commit: corpus.commit },
    target_hash: null,
    scorers: {},
  };
}
