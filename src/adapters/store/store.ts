import type { Outcome } from '../../core/gate/verdict.js';
import type { Transcript, TrialRecord } from '../../core/transcript/records.js';

export interface ListOptions {
  prefix?: string;
  /** By key, greatest first. Run ids sort by time, so this is newest first. */
  descending?: boolean;
  /** Continue after this key. */
  after?: string | undefined;
  limit?: number;
}

/** JSON documents by key. */
export interface Collection<T> {
  get(key: string): Promise<T | undefined>;
  put(key: string, value: T): Promise<void>;
  /**
   * Reads, changes and writes as one step, also against other replicas; `change` may run more than once. Returning
   * undefined writes nothing. Resolves to what is stored afterwards.
   */
  update(key: string, change: (current: T | undefined) => T | undefined): Promise<T | undefined>;
  delete(key: string): Promise<void>;
  list(options?: ListOptions): Promise<{ key: string; value: T }[]>;
}

export interface TrialQuery {
  outcome?: Outcome | undefined;
  suite?: string | undefined;
  /** Continue after this slot. */
  after?: number | undefined;
  limit: number;
}

export interface TrialLog {
  /** The first result for a run's slot stands, so a trial that was run twice counts once. Resolves to that result. */
  add(trial: TrialRecord, transcript: Transcript): Promise<TrialRecord>;
  /** Stores the trial whatever its slot holds, as when later evidence changes an outcome. */
  replace(trial: TrialRecord, transcript: Transcript): Promise<void>;
  /** Frees these slots, to be played anew. */
  remove(run: string, slots: readonly number[]): Promise<void>;
  /** The transcript is null once it has been pruned. */
  get(run: string, slot: number): Promise<{ trial: TrialRecord; transcript: Transcript | null } | undefined>;
  /** In slot order. */
  list(run: string, query: TrialQuery): Promise<TrialRecord[]>;
  /** Drops a run's transcripts, except those of the slots in `keep`. The records stay. */
  pruneTranscripts(run: string, keep: readonly number[]): Promise<void>;
  /** Drops a run's records and transcripts. */
  drop(run: string): Promise<void>;
}

export interface StoreSize {
  bytes: number;
  /** The most that it can hold, where that is known and the store itself is what takes the room. */
  capacity?: number | undefined;
}

/** One target's data. A call that the disk or the server fails is rejected as `unavailable`, with the cause. */
export interface Store {
  collection<T>(name: string): Collection<T>;
  readonly trials: TrialLog;
  size(): Promise<StoreSize>;
  close(): Promise<void>;
}

const PAGE = 1000;

/** Every matching trial of a run, a page in memory at a time. */
export async function* scanTrials(
  store: Store,
  run: string,
  filter: Omit<TrialQuery, 'limit'> = {},
): AsyncGenerator<TrialRecord> {
  for (let after = filter.after; ;) {
    const page = await store.trials.list(run, { ...filter, after, limit: PAGE });
    yield* page;
    if (page.length < PAGE) return;
    after = page.at(-1)?.slot;
  }
}
