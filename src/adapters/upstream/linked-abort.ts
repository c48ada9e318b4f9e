import { setMaxListeners } from 'node:events';

/**
 * A signal that aborts with any of its sources, or when its time is up. `AbortSignal.any` and `.timeout` cannot be
 * released, so each finished request would stay in memory until its time ran out or its run ended.
 */
export class LinkedAbort {
  timedOut = false;
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  readonly #timer: NodeJS.Timeout | undefined;
  readonly #follow = (): void => this.#controller.abort(this.sources.find((each) => each?.aborted)?.reason);

  constructor(
    private readonly sources: readonly (AbortSignal | undefined)[],
    seconds?: number,
  ) {
    if (seconds !== undefined) this.#timer = setTimeout(() => this.#expire(), Math.ceil(seconds * 1000));
    for (const source of sources.filter((each) => each !== undefined)) {
      setMaxListeners(0, source);
      source.addEventListener('abort', this.#follow);
      if (source.aborted) this.#follow();
    }
  }

  readonly release = (): void => {
    clearTimeout(this.#timer);
    for (const source of this.sources) source?.removeEventListener('abort', this.#follow);
  };

  #expire(): void {
    this.timedOut = true;
    this.#controller.abort(new Error('it timed out'));
  }
}
