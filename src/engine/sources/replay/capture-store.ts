import { setImmediate as nextTurn } from 'node:timers/promises';
import { digest } from '../../../base/hash.js';
import type { CaptureConfig } from '../../../adapters/config/sections/replay.js';
import type { Collection, Store } from '../../../adapters/store/store.js';
import { mergeCaptures, type Capture } from './capture.js';

// Sorts apart from every capture's key, which starts with a digest.
const ALL_INDEXED = 'indexed';

/**
 * One revision's captures. A capture can be a megabyte, so each has an entry in an index that says when it was last seen.
 * Pruning reads only that, and a capture is read only when it has changed, one in each turn of the event loop.
 */
export class CaptureStore {
  readonly #captures: Collection<Capture>;
  readonly #seenAt: Collection<number>;
  readonly #prefix: string;
  #read = new Map<string, Capture>();
  #isIndexed = false;

  constructor(
    store: Store,
    scope: string,
    private readonly limits: CaptureConfig,
  ) {
    this.#captures = store.collection('captures');
    this.#seenAt = store.collection('capture-index');
    this.#prefix = `${digest(scope)}/`;
  }

  /** Merges requests of one conversation, in their order, into what is stored of it. */
  async add(captures: readonly Capture[]): Promise<void> {
    const last = captures.at(-1);
    if (!last) return;
    const key = this.#prefix + nameOf(last);
    // The index comes first: a capture that it lacked would never be dropped.
    await this.#seenAt.put(key, last.seen_at);
    await this.#captures.update(key, (stored) => captures.reduce(mergeCaptures, stored));
  }

  async list(): Promise<Capture[]> {
    const read = new Map<string, Capture>();
    for (const { key, value: seenAt } of await this.#index(this.#prefix)) {
      if (this.#isStale(seenAt)) continue;
      const known = this.#read.get(key);
      const capture = known?.seen_at === seenAt ? known : await nextTurn().then(() => this.#captures.get(key));
      if (capture) read.set(key, capture);
    }
    this.#read = read;
    return [...read.values()];
  }

  /** Drops what is too old, of any revision, and the oldest of this one's beyond the limit. */
  async prune(): Promise<void> {
    const newestFirst = (await this.#index('')).sort((a, b) => b.value - a.value);
    const surplus = newestFirst.filter(({ key }) => key.startsWith(this.#prefix)).slice(this.limits.max_conversations);
    for (const { key } of new Set([...surplus, ...newestFirst.filter(({ value }) => this.#isStale(value))])) {
      await this.#captures.delete(key);
      await this.#seenAt.delete(key);
      this.#read.delete(key);
    }
  }

  async #index(prefix: string): Promise<{ key: string; value: number }[]> {
    if (!this.#isIndexed && (await this.#seenAt.get(ALL_INDEXED)) === undefined) await this.#indexEarlierCaptures();
    this.#isIndexed = true;
    return (await this.#seenAt.list({ prefix })).filter(({ key }) => key !== ALL_INDEXED);
  }

  /** Format version 1 kept no index. */
  async #indexEarlierCaptures(): Promise<void> {
    let [entry] = await this.#captures.list({ limit: 1 });
    if (!entry) return;
    for (; entry; [entry] = await this.#captures.list({ after: entry.key, limit: 1 })) {
      await this.#seenAt.put(entry.key, entry.value.seen_at);
      await nextTurn();
    }
    await this.#seenAt.put(ALL_INDEXED, 1);
  }

  #isStale(seenAt: number): boolean {
    return Date.now() - seenAt > this.limits.max_age_hours * 3_600_000;
  }
}

/** Requests with one name are merged. An agent's is kept apart from a plain one with the same input, such as a classifier's. */
export const nameOf = ({ id, has_tools: hasTools }: Capture): string => `${id}/${hasTools ? 'tools' : 'plain'}`;
