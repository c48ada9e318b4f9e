import { setMaxListeners } from 'node:events';
import PQueue from 'p-queue';
import type { Logger } from 'pino';
import { RequestError, UserError, type RefusalKind } from '../../base/errors.js';
import { every } from '../../base/every.js';
import { timedId } from '../../base/timed-id.js';
import { messageOf } from '../../base/values.js';
import { faultBehind, FaultError, faultOf, faultText } from '../../core/fault/fault.js';
import type { Store } from '../../adapters/store/store.js';
import { LinkedAbort } from '../../adapters/upstream/linked-abort.js';
import { JobStore } from './job-store.js';
import type { Abandonment, Job, JobKind } from './job.js';
import type { Workers, WorkQueue } from './queue.js';

const WATCH_MS = 250;
const SWEEP_MS = 2000;
const PRUNE_MS = 60_000;
// Whoever is adding a job gets this long to store what goes with it.
const ADDING_MS = 5000;
// A job that brings its process down must not keep the proxy down with it.
const MOST_STARTS = 10;

export interface JobsParts {
  store: Store;
  queue: WorkQueue;
  revision: string;
  /** Names this process. */
  replica: string;
  /** Resolves when a job from before the process began has something to play against. */
  ready(signal: AbortSignal): Promise<void>;
  log: Logger;
}

/** Starts jobs of one kind. One whose `id` is live already is joined. */
export interface JobStarter<Input, Output> {
  /** `alongside` stores the kind's own record, once the job is taken on and before it can start. */
  start(input: Input, id: string, alongside?: () => Promise<unknown>): Promise<void>;
  /** Starts a job and gives its output, or throws as it did. `signal` cancels it. */
  run(input: Input, options?: { id?: string; signal?: AbortSignal }): Promise<Output>;
}

/** The life cycle of every job: queued, running, resumed after an interruption, and then done or cancelled. */
export class Jobs {
  readonly store: JobStore;
  readonly #kinds = new Map<string, JobKind<never, unknown>>();
  /** The work that this process is doing, with the id of its job. */
  readonly #held = new Map<AbortController, string>();
  /** The ends that the store would not take, to be tried again. */
  readonly #unwritten = new Map<string, () => Promise<void>>();
  readonly #admitting = new PQueue({ concurrency: 1 });
  readonly #closing = new AbortController();
  readonly #began = Date.now();
  /** With no revision, nothing says that the next process has the same application before it. */
  readonly #owner: string | undefined;
  #timers: (() => void)[] = [];

  constructor(private readonly parts: JobsParts) {
    this.store = new JobStore(parts.store);
    this.#owner = parts.revision || parts.queue.shared ? undefined : parts.replica;
  }

  define<Input, Output>(kind: JobKind<Input, Output>): JobStarter<Input, Output> {
    this.#kinds.set(kind.name, kind);
    const start: JobStarter<Input, Output>['start'] = async (input, id, alongside) => {
      if (!(await this.#admitting.add(() => this.#admit(kind, input, id)))) return;
      await alongside?.().catch(async (error: unknown) => {
        await this.#fail(kind.name, id, error);
        throw error;
      });
      await this.parts.queue.submit(id, kind.inTurn ?? false);
    };
    const run: JobStarter<Input, Output>['run'] = async (input, { id, signal } = {}) => {
      id ??= `${kind.name}-${timedId(new Date().toISOString())}`;
      await start(input, id);
      return (await this.#outputOf(id, signal)) as Output;
    };
    return { start, run };
  }

  /** Begins taking work, that of an earlier process included. A store that cannot be used yet is tried again. */
  async open(play: Workers['play']): Promise<void> {
    const { queue, log } = this.parts;
    const note = (error: unknown): void => log.debug({ cause: messageOf(error) }, 'the jobs could not be looked over');
    queue.start({ play, whileLive: (...args) => this.#whileLive(...args), work: (...args) => this.#work(...args) });
    this.#timers = [every(SWEEP_MS, () => this.sweep(), note), every(PRUNE_MS, () => this.store.pruneResults(), note)];
    if (queue.shared) this.#timers.push(every(WATCH_MS, () => this.#dropEnded(), note));
    await this.sweep().catch(note);
  }

  /** Stops all work. It is left for the next process of the revision, if there can be one. */
  async close(): Promise<void> {
    if (this.#closing.signal.aborted) return;
    for (const stop of this.#timers) stop();
    this.#closing.abort(new RequestError('unavailable', 'Siskin is shutting down'));
    await this.parts.queue.close();
    for (const job of this.#owner ? await this.store.live() : [])
      await this.#interrupt(job, `Siskin shut down during the ${job.kind}`, 'shutdown');
  }

  /** Stops a job wherever it is. One that has ended stays as it is. */
  async cancel(id: string): Promise<void> {
    const job = await this.store.find(id);
    if (!job) return;
    // Its end totals what it has, which must not go on growing meanwhile.
    this.#abort(id);
    const fault = faultOf('run_failed', `the ${job.kind} was cancelled`);
    await this.#abandon(job.kind, id, { cause: 'cancelled', fault }, 'conflict');
  }

  /** Sees to it that every live job ends: it is in its revision's queue, or nobody can finish it and it is ended. */
  async sweep(): Promise<void> {
    const { queue, revision } = this.parts;
    const settled = new Date(Math.max(this.#began, Date.now() - ADDING_MS)).toISOString();
    for (const job of await this.store.live()) {
      if (job.revision === revision && job.owner === this.#owner) {
        if (job.created_at < settled) await queue.submit(job.id, this.#kinds.get(job.kind)?.inTurn ?? false);
      } else if (await queue.isDeserted(job.revision)) {
        const deserted = `no replica of revision "${job.revision}" is left to finish the ${job.kind}`;
        await this.#interrupt(job, queue.shared ? deserted : `Siskin restarted during the ${job.kind}`);
      }
    }
    for (const end of [...this.#unwritten.values()]) await end();
  }

  async #admit<Input>({ name, limit }: JobKind<Input, unknown>, input: Input, id: string): Promise<boolean> {
    const { revision } = this.parts;
    this.#closing.signal.throwIfAborted();
    const job = { id, kind: name, revision, owner: this.#owner, created_at: new Date().toISOString(), input };
    if (!(await this.store.add({ ...job, status: 'queued', starts: 0 }))) return false;
    // Counted after it is added, so that two replicas cannot both take the last place.
    const others = (await this.store.live(name)).filter((each) => each.revision === revision && each.id !== id);
    if (others.length < limit.most) return true;
    await this.store.end(id);
    throw new RequestError(limit.kind ?? 'busy', limit.message(others));
  }

  async #outputOf(id: string, signal: AbortSignal | undefined): Promise<unknown> {
    const waiting = new LinkedAbort([this.#closing.signal, signal]);
    await this.store.ended(id, waiting.signal).finally(waiting.release);
    this.#closing.signal.throwIfAborted();
    if (signal?.aborted) await this.cancel(id);
    signal?.throwIfAborted();
    const result = await this.store.resultOf(id);
    if (!result) throw new Error(`job ${id} left no result`);
    const { output, failure } = result;
    if (failure) {
      const message = faultText(failure.fault);
      const error = failure.refusal ? new RequestError(failure.refusal, message) : new Error(message);
      // A job that waits for this one fails with the same fault.
      throw Object.assign(error, { cause: new FaultError(failure.fault) });
    }
    return output;
  }

  async #whileLive(id: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const held = new AbortController();
    const { signal, release } = new LinkedAbort([held.signal, this.#closing.signal]);
    this.#held.set(held, id);
    try {
      if (await this.store.find(id)) await work(signal);
    } finally {
      this.#held.delete(held);
      release();
    }
  }

  /** A job whose signal aborts is left as it is, for whoever cancelled it or takes it over. */
  async #work(id: string, signal: AbortSignal): Promise<void> {
    const job = await this.store.find(id);
    const kind = job && this.#kinds.get(job.kind);
    if (!job || !kind) return;
    if (job.starts >= MOST_STARTS) return this.#interrupt(job, `Siskin restarted during the ${job.kind}`);
    setMaxListeners(0, signal);
    try {
      if (Date.parse(job.created_at) < this.#began) await this.parts.ready(signal);
      signal.throwIfAborted();
      const started = await this.store.noteStart(job);
      if (started.status === 'resumed') this.parts.log.info({ job: id, kind: job.kind }, 'job resumed');
      const output = await kind.work(started as Job<never>, signal);
      await this.store.end(id, { status: 'done', output });
    } catch (error) {
      if (!signal.aborted) await this.#fail(job.kind, id, error);
    } finally {
      this.#abort(id);
    }
  }

  #fail(kind: string, id: string, error: unknown): Promise<void> {
    if (!(error instanceof UserError)) this.parts.log.error({ job: id, err: error }, `the ${kind} failed`);
    const refusal = error instanceof RequestError ? error.kind : error instanceof UserError ? 'conflict' : undefined;
    const cause = error instanceof Error && error.cause instanceof FaultError ? error.cause : error;
    const fault = faultBehind(cause, 'run_failed', `the ${kind} failed`);
    return this.#mustAbandon(kind, id, { cause: 'failed', fault }, refusal);
  }

  #interrupt({ kind, id }: Job, summary: string, cause: Abandonment['cause'] = 'lost'): Promise<void> {
    return this.#mustAbandon(kind, id, { cause, fault: faultOf('interrupted', summary) }, 'unavailable');
  }

  /** Never rejects. With a shared queue the job stays live: this replica must not hold an end that the others do not. */
  async #mustAbandon(kind: string, id: string, why: Abandonment, refusal: RefusalKind | undefined): Promise<void> {
    try {
      await this.#abandon(kind, id, why, refusal);
      this.#unwritten.delete(id);
    } catch (error) {
      if (this.#unwritten.has(id)) return;
      this.parts.log.error({ job: id, err: error }, `the end of the ${kind} could not be stored`);
      if (this.parts.queue.shared) return;
      this.#unwritten.set(id, () => this.#mustAbandon(kind, id, why, refusal));
      this.store.endInMemory(id, { status: 'done', failure: { refusal, fault: why.fault } });
    }
  }

  async #abandon(kind: string, id: string, why: Abandonment, refusal: RefusalKind | undefined): Promise<void> {
    await this.#kinds.get(kind)?.abandon?.(id, why);
    const status = why.cause === 'cancelled' ? 'cancelled' : 'done';
    await this.store.end(id, { status, failure: { refusal, fault: why.fault } });
    this.#abort(id);
  }

  /** Another replica may have ended a job that this one is working on. */
  async #dropEnded(): Promise<void> {
    for (const id of new Set(this.#held.values())) if (!(await this.store.find(id))) this.#abort(id);
  }

  #abort(id: string): void {
    for (const [held, job] of this.#held) if (job === id) held.abort();
  }
}
