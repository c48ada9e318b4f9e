import { setMaxListeners } from 'node:events';
import { dispatchWith, type Dispatch, type Workers, type WorkQueue } from './queue.js';

/** The queue of a single process. */
export class LocalQueue implements WorkQueue {
  readonly durable = false;
  readonly #aborts = new Map<string, AbortController>();
  #line: Promise<void> = Promise.resolve();
  #workers: Workers | undefined;

  start(workers: Workers): Promise<void> {
    this.#workers = workers;
    return Promise.resolve();
  }

  submit(run: string): Promise<void> {
    const abort = new AbortController();
    setMaxListeners(0, abort.signal);
    this.#aborts.set(run, abort);
    this.#line = this.#line.then(async () => {
      await this.#started().conduct(run, abort.signal);
      this.#aborts.delete(run);
    });
    return Promise.resolve();
  }

  dispatch(work: Dispatch): Promise<void> {
    return dispatchWith(work, (job) => this.#started().play(job, work.signal));
  }

  cancel(run: string): Promise<void> {
    this.#aborts.get(run)?.abort();
    return Promise.resolve();
  }

  close(): Promise<void> {
    for (const abort of this.#aborts.values()) abort.abort();
    return this.#line;
  }

  #started(): Workers {
    if (!this.#workers) throw new Error('the queue has not been started');
    return this.#workers;
  }
}
