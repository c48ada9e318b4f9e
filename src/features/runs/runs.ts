import type { TrialSource } from '../../engine/sources/source.js';
import { RequestError } from '../../base/errors.js';
import { digest } from '../../base/hash.js';
import { timedId } from '../../base/timed-id.js';
import { faultBehind, faultOf } from '../../core/fault/fault.js';
import { Baselines } from './baselines.js';
import { Conductor } from './conductor.js';
import type { RunContext } from './context.js';
import { MAX_QUEUED_RUNS, refuseSurelyOversized } from './limits.js';
import { RequestPacer } from '../../engine/scheduler/pace.js';
import { suitesFor } from './plan.js';
import { playJob, sourceNamed } from './play.js';
import { RunBook } from './run-book.js';
import type { Run, RunRequest } from './run.js';

/** Starts, cancels and recovers runs. */
export class Runs {
  readonly book: RunBook;
  readonly baselines: Baselines;
  readonly pacer: RequestPacer;
  #admitting: Promise<unknown> = Promise.resolve();

  constructor(private readonly context: RunContext) {
    this.pacer = new RequestPacer(context.config.requests_per_minute);
    this.book = new RunBook(context);
    this.baselines = new Baselines(context.store);
  }

  /** Begins taking work. */
  async open(): Promise<void> {
    const { context } = this;
    const conductor = new Conductor(context, this.book, this.baselines, this.pacer);
    await this.#abandonLive('Siskin restarted during the run');
    await context.queue.start({
      conduct: (id, signal) => conductor.conduct(id, signal),
      play: (job, signal) => playJob(context, job, signal),
    });
  }

  async close(): Promise<void> {
    await this.context.queue.close();
    await this.#abandonLive('Siskin shut down during the run');
  }

  /** With an `idempotencyKey` that was seen before, gives the run that it started then. */
  start(request: RunRequest, idempotencyKey?: string): Promise<Run> {
    // One at a time, so that two calls with one key cannot pass each other.
    const admitted = this.#admitting.then(() => this.#admit(request, idempotencyKey));
    this.#admitting = admitted.catch(() => undefined);
    return admitted;
  }

  async cancel(id: string): Promise<Run> {
    const ending = {
      status: 'cancelled',
      verdict: 'inconclusive',
      reason: 'the run was cancelled',
      cut_short: true,
    } as const;
    const run = await this.book.amend(id, () => ({ ...ending, finished_at: new Date().toISOString() }));
    await this.context.queue.cancel(id);
    return run;
  }

  async #admit(request: RunRequest, idempotencyKey: string | undefined): Promise<Run> {
    const { config, queue, log } = this.context;
    const run = newRun(request, this.context);
    // Scoped by revision: the verdict on one build must never be handed out for another.
    const key = idempotencyKey === undefined ? undefined : digest(config.revision, idempotencyKey);
    const keys = this.book.idempotencyKeys;
    const startedBy = (first: { run: string; request: string }): Promise<Run> => {
      if (first.request === digest(request)) return this.book.get(first.run);
      throw new RequestError('conflict', 'Idempotency-Key: it was first used with another body');
    };
    const earlier = key === undefined ? undefined : await keys.get(key);
    if (earlier) return startedBy(earlier);
    const waiting = (await this.book.live()).filter(({ revision }) => revision === config.revision);
    if (waiting.length >= MAX_QUEUED_RUNS)
      throw new RequestError('busy', `${MAX_QUEUED_RUNS} runs are queued already; wait for one, or cancel it`);

    await this.book.add(run);
    const winner =
      key === undefined
        ? undefined
        : await keys
            .update(key, (first) => first ?? { run: run.id, request: digest(request) })
            .catch(async (error: unknown) => {
              // Nothing would ever take it up, and it would hold a place in the queue.
              await this.book.abandon(run.id, faultBehind(error, 'run_failed', 'the run could not be queued'));
              throw error;
            });
    if (winner && winner.run !== run.id) {
      await this.cancel(run.id);
      return startedBy(winner);
    }
    await queue.submit(run.id);
    log.info({ run: run.id, tier: run.tier, source: run.source }, 'run queued');
    return run;
  }

  async #abandonLive(reason: string): Promise<void> {
    if (this.context.queue.durable) return;
    for (const { id } of await this.book.live()) await this.book.abandon(id, faultOf('run_failed', reason));
  }
}

/** Refuses a request that this sidecar cannot honour, and gives its source. */
export function vetRequest(request: RunRequest, context: RunContext): TrialSource {
  const { config, corpus } = context;
  if (request.revision !== undefined && request.revision !== config.revision) {
    throw new RequestError('conflict', `revision: this sidecar serves "${config.revision}", not "${request.revision}"`);
  }
  refuseSurelyOversized(request, suitesFor(request, corpus), context);
  return sourceNamed(context, request.source ?? (config.app ? 'app' : 'replay'));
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
    token_budget: null,
    models: [],
    model_versions: [],
    corpus: { hash: corpus.hash, commit: corpus.commit },
    target_hash: null,
    scorers: {},
  };
}
