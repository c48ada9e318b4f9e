import { EventEmitter, once } from 'node:events';
import type { Collection, Store } from '../../adapters/store/store.js';
import { LinkedAbort } from '../../adapters/upstream/linked-abort.js';
import type { Job, JobResult } from './job.js';

// Another replica may be the one that ends a job.
const POLL_SECONDS = 0.25;
// A result is only for the caller who waits for it, and may hold a transcript.
const RESULT_KEPT_MS = 600_000;

/** The first release stored only the revision, and only of runs. What it began is never gone on with. */
const upgraded = (id: string, stored: Pick<Job, 'revision'>): Job => ({
  ...{ id, kind: 'run', status: 'running', starts: Infinity, created_at: '', input: undefined },
  ...stored,
});

/** The live jobs, and for a while the results of those that have ended. */
export class JobStore {
  readonly #live: Collection<Job>;
  readonly #results: Collection<JobResult & { finished_at: string }>;
  /** Ends that the store would not take. Their jobs must not read as live for ever. */
  readonly #unwritten = new Map<string, JobResult>();
  readonly #endings = new EventEmitter().setMaxListeners(0);

  constructor(store: Store) {
    this.#live = store.collection('live-runs');
    this.#results = store.collection('job-results');
  }

  /** Resolves to false if a job of that id is live already. */
  async add(job: Job): Promise<boolean> {
    let isNew = false;
    await this.#live.update(job.id, (known) => {
      isNew = !known;
      return isNew ? job : undefined;
    });
    return isNew;
  }

  async find(id: string): Promise<Job | undefined> {
    const stored = this.#unwritten.has(id) ? undefined : await this.#live.get(id);
    return stored && upgraded(id, stored);
  }

  /** Of every revision, in the order of their ids. */
  async live(kind?: string): Promise<Job[]> {
    return (await this.#live.list())
      .map(({ key, value }) => upgraded(key, value))
      .filter((job) => !this.#unwritten.has(job.id) && (kind === undefined || job.kind === kind));
  }

  async noteStart(job: Job): Promise<Job> {
    const started: Job = { ...job, status: job.starts > 0 ? 'resumed' : 'running', starts: job.starts + 1 };
    await this.#live.update(job.id, (known) => known && started);
    return started;
  }

  /** With no result, the job was never taken on. */
  async end(id: string, result?: JobResult): Promise<void> {
    if (result) await this.#results.put(id, { ...result, finished_at: new Date().toISOString() });
    await this.#live.delete(id);
    this.#unwritten.delete(id);
    this.#endings.emit(id);
  }

  endInMemory(id: string, result: JobResult): void {
    this.#unwritten.set(id, result);
    this.#endings.emit(id);
  }

  /** Resolves as soon as the job is not live, or `signal` aborts. */
  async ended(id: string, signal: AbortSignal): Promise<void> {
    for (let isLive = true; isLive && !signal.aborted;) {
      const poll = new LinkedAbort([signal], POLL_SECONDS);
      const woken = once(this.#endings, id, { signal: poll.signal }).then(poll.release, poll.release);
      isLive = (await this.find(id)) !== undefined;
      if (isLive) await woken;
    }
  }

  async resultOf(id: string): Promise<JobResult | undefined> {
    return this.#unwritten.get(id) ?? this.#results.get(id);
  }

  async pruneResults(now = Date.now()): Promise<void> {
    for (const { key, value } of await this.#results.list())
      if (now - Date.parse(value.finished_at) > RESULT_KEPT_MS) await this.#results.delete(key);
  }
}
