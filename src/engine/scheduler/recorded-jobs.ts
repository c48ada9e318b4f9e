import { every } from '../../base/every.js';
import type { Abandonment, Job, JobKind } from './job.js';
import type { Jobs, JobStarter } from './jobs.js';
import type { JobRecord, RecordStore } from './record-store.js';

const PROGRESS_EVERY_MS = 250;

/** One process's work on a job. Each method gives a change to the job's record. */
export interface RecordedWork<T> {
  /** Stored on a timer, and however the job ends. */
  progress(): Partial<T>;
  play(): Promise<Partial<T>>;
}

/** Starts, cancels and waits for the jobs of a kind that keeps a record, and keeps that record up to date. */
export abstract class RecordedJobs<T extends JobRecord, Input> {
  readonly #starter: JobStarter<Input, void>;
  /** Of the jobs that this process is playing. */
  readonly #underWay = new Map<string, RecordedWork<T>>();

  constructor(
    private readonly jobs: Jobs,
    readonly store: RecordStore<T>,
    limit: JobKind<Input, void>['limit'],
  ) {
    this.#starter = jobs.define({
      name: store.noun,
      limit,
      work: (job, signal) => this.#work(job, signal),
      abandon: (id, why) => this.#abandon(id, why),
    });
  }

  async cancel(id: string): Promise<T> {
    await this.store.get(id);
    await this.jobs.cancel(id);
    return this.store.get(id);
  }

  /** The record as soon as its job has ended, or as it stands when `signal` aborts. */
  async waitFor(id: string, signal: AbortSignal): Promise<T> {
    await this.store.get(id);
    await this.jobs.store.ended(id, signal);
    return this.store.get(id);
  }

  protected async submit(record: T, input: Input): Promise<T> {
    await this.#starter.start(input, record.id, () => this.store.add(record));
    return record;
  }

  protected abstract workOn(record: T, input: Input, signal: AbortSignal): RecordedWork<T>;

  /** What the record is to say of why its job was abandoned. */
  protected abstract explain(why: Abandonment): Partial<T>;

  /** Called once `ending` is stored. */
  protected abstract ended(id: string, ending: Partial<T>): Promise<void> | void;

  async #work({ id, input }: Job<Input>, signal: AbortSignal): Promise<void> {
    const record = await this.store.get(id);
    if (record.status !== 'running') return;
    const work = this.workOn(record, input, signal);
    const publish = (): Promise<void> => this.store.amend(id, work.progress());
    this.#underWay.set(id, work);
    try {
      const found = await work.play().finally(every(PROGRESS_EVERY_MS, publish));
      await this.#end(id, { ...found, ...work.progress(), status: 'done' });
    } catch (error) {
      await publish();
      throw error;
    } finally {
      this.#underWay.delete(id);
    }
  }

  #abandon(id: string, why: Abandonment): Promise<void> {
    const status = why.cause === 'cancelled' || why.cause === 'shutdown' ? 'cancelled' : 'failed';
    return this.#end(id, { ...this.#underWay.get(id)?.progress(), ...this.explain(why), status });
  }

  async #end(id: string, ending: Partial<T>): Promise<void> {
    await this.store.amend(id, ending);
    await this.ended(id, ending);
  }
}
