/** What all replicas of a revision must keep to together. */
export interface SharedLimits {
  /** Waits until fewer than `limit` slots are taken or asked for ahead of it. Resolves to the function that frees it. */
  takeSlot(limit: () => number, signal: AbortSignal): Promise<() => Promise<void>>;
  /** Books the provider's next free `ms`, and resolves to the wait until they begin. Negative `ms` give time back. */
  reserve(ms: number): Promise<number>;
}

/** A lone process shares its slots with nobody. */
export function localLimits(): SharedLimits {
  let freeAt = 0;
  return {
    takeSlot: () => Promise.resolve(() => Promise.resolve()),
    reserve(ms) {
      const wait = Math.max(0, freeAt - performance.now());
      freeAt = performance.now() + wait + ms;
      return Promise.resolve(wait);
    },
  };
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
