import { setTimeout as sleep } from 'node:timers/promises';

/** Spaces work out so that it averages a number of model requests a minute. With no limit it never waits. */
export class RequestPacer {
  readonly #msPerRequest: number;
  #freeAt = 0;

  constructor(requestsPerMinute = Infinity) {
    this.#msPerRequest = 60_000 / requestsPerMinute;
  }

  /** Waits until the requests charged so far have had their time. */
  async ready(signal: AbortSignal): Promise<void> {
    while (this.#freeAt > performance.now()) await sleep(this.#freeAt - performance.now(), undefined, { signal });
  }

  charge(requests: number): void {
    if (requests > 0) this.#freeAt = Math.max(this.#freeAt, performance.now()) + requests * this.#msPerRequest;
  }
}

/** Halves at a rate limit, and grows back by one for each round of trials that meets none. */
export class AdaptiveConcurrency {
  #limit: number;
  /** Results still to come from trials that began before the last cut. They say nothing of the new limit. */
  #stale = 0;

  constructor(private readonly ceiling: number) {
    this.#limit = ceiling;
  }

  get limit(): number {
    return Math.floor(this.#limit);
  }

  observe(rateLimited: boolean, underWay: number): void {
    if (this.#stale > 0) this.#stale -= 1;
    else if (rateLimited) [this.#limit, this.#stale] = [Math.max(1, this.#limit / 2), underWay];
    else this.#limit = Math.min(this.ceiling, this.#limit + 1 / this.#limit);
  }
}
