import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { RequestError } from '../base/errors.js';

const WAIT_MS = 3000;
const RETRY_MS = 1000;

/** Runs the steps of start-up that use the store. The application needs the proxy whether or not the store works. */
export class Starter {
  readonly #overdue = sleep(WAIT_MS, undefined, { ref: false });
  readonly #stopping = new AbortController();

  constructor(private readonly log: Logger) {}

  /** Resolves when the step has ended, has found the store unavailable, or is overdue. It is tried until it succeeds. */
  async start(step: () => Promise<void> | undefined): Promise<void> {
    const first = this.#attempt(step);
    await Promise.race([first, this.#overdue]);
    void (async () => {
      const { signal } = this.#stopping;
      for (let isDone = await first; !isDone; isDone = await this.#attempt(step))
        await sleep(RETRY_MS, undefined, { signal });
    })().catch((error: unknown) => {
      if (!this.#stopping.signal.aborted) this.log.error({ err: error }, 'a step of start-up failed');
    });
  }

  stop(): void {
    this.#stopping.abort();
  }

  async #attempt(step: () => Promise<void> | undefined): Promise<boolean> {
    try {
      await step();
      return true;
    } catch (error) {
      if (error instanceof RequestError && error.kind === 'unavailable') return false;
      throw error;
    }
  }
}
