import { setTimeout as sleep } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { Config } from '../../adapters/config/schema.js';
import { LinkedAbort } from '../../adapters/upstream/linked-abort.js';
import { BackOff, type Tried } from './back-off.js';
import { AdaptiveConcurrency, localLimits, type SharedLimits } from './pace.js';

export interface Conversed extends Tried {
  /** The model requests that it took. */
  requests: number;
}

/** Holds every control, trial and judge's question of this process to `concurrency`, in the order in which they ask. */
export class Scheduler {
  readonly #slots: PQueue;
  readonly #concurrency: AdaptiveConcurrency;
  readonly #backOff: BackOff;
  readonly #msPerRequest: number;
  #lastRequests = 1;

  constructor(
    config: Pick<Config, 'concurrency' | 'requests_per_minute' | 'outage_seconds'>,
    private readonly shared: SharedLimits = localLimits(),
  ) {
    this.#slots = new PQueue({ concurrency: config.concurrency });
    this.#concurrency = new AdaptiveConcurrency(config.concurrency);
    this.#backOff = new BackOff(config.outage_seconds * 1000);
    this.#msPerRequest = 60_000 / (config.requests_per_minute ?? Infinity);
  }

  /** How many slots there are at present. */
  get concurrency(): number {
    return this.#concurrency.limit;
  }

  /** Does `work` in a slot. It must not wait for other work that needs one. */
  async inSlot<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    const free = await this.#takeSlot(signal);
    try {
      const freeShared = await this.shared.takeSlot(() => this.concurrency, signal);
      return await work().finally(freeShared);
    } finally {
      free();
    }
  }

  /**
   * Plays a conversation in a slot and at the pace, and again after a rate limit or an outage. It keeps the slot while
   * it waits, so that a provider in trouble is sent less. Resolves to every try, the last one first.
   */
  converse<T extends Conversed>(signal: AbortSignal, work: () => Promise<T>): Promise<[T, ...T[]]> {
    return this.inSlot(signal, async () => {
      const tries = await this.#backOff.run(() => this.#paced(signal, work), signal);
      this.#concurrency.observe(tries.some(wasRateLimited), this.#slots.pending - 1);
      this.#slots.concurrency = this.concurrency;
      return tries;
    });
  }

  /**
   * Starts `work` for each item, which is pulled only when fewer than `room()` are under way. By default as many again
   * wait as have a slot, so that a slot passes on while the last result is still being scored and stored. Settles once
   * all that it started has ended, and starts nothing after a failure.
   */
  async each<T>(
    items: Iterable<T> | AsyncIterable<T>,
    work: (item: T) => Promise<unknown>,
    room = (): number => Infinity,
  ): Promise<void> {
    const underWay = new PQueue();
    const errors: unknown[] = [];
    const isFull = (): boolean => underWay.pending >= Math.max(1, Math.min(room(), 2 * this.concurrency));
    try {
      for await (const item of items) {
        void underWay.add(() => work(item).catch((error: unknown) => errors.push(error)));
        while (isFull()) await new Promise((resolve) => underWay.once('next', () => resolve(undefined)));
        if (errors.length > 0) break;
      }
    } finally {
      await underWay.onIdle();
    }
    if (errors.length > 0) throw errors[0];
  }

  /** The work runs outside the queue, which would give it another caller's async context and drop it at an abort. */
  #takeSlot(signal: AbortSignal): Promise<() => void> {
    const waiting = new LinkedAbort([signal]);
    return new Promise<() => void>((granted, aborted) => {
      const hold = (): Promise<void> => new Promise((free) => (waiting.release(), granted(free)));
      this.#slots.add(hold, { signal: waiting.signal }).catch(aborted);
    }).finally(waiting.release);
  }

  /** It is charged what the last conversation took as it starts, and the difference as it ends. */
  async #paced<T extends Conversed>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
    if (this.#msPerRequest === 0) return work();
    const expected = this.#lastRequests;
    await sleep(Math.ceil(await this.shared.reserve(expected * this.#msPerRequest)), undefined, { signal });
    const result = await work();
    this.#lastRequests = Math.max(1, result.requests);
    await this.shared.reserve((result.requests - expected) * this.#msPerRequest);
    return result;
  }
}

export const wasRateLimited = ({ failures }: Tried): boolean => failures.some(({ rateLimited }) => rateLimited);
