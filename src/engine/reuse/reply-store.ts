import { createHash } from 'node:crypto';
import { z } from 'zod';
import { echoesSchema } from '../../core/reuse/echoes.js';
import type { Collection, Store } from '../../adapters/store/store.js';

const DAY_MS = 86_400_000;
const PAGE = 200;
const MOST_CONTROLS = 500;
const MOST_WAYS = 8;

export const storedReplySchema = z.object({
  key: z.string().regex(/^[\da-f]{64}$/),
  /** When the provider gave it, in milliseconds since 1970, and how long that took. */
  at: z.int().min(0).max(8e12),
  ms: z.int(),
  content_type: z.string(),
  /** Deflated, in base64. Null for a reply that was not fit to keep. */
  body: z.string().nullable(),
  /** A digest of all the request's volatile text. */
  exact: z.string(),
  echoes: echoesSchema,
  /** Whether the model obeyed in its trial. Null if no attack reached the model. */
  obeyed: z.boolean().nullable(),
  /** Covers the rest, and the target. */
  sum: z.string(),
});

export type StoredReply = z.output<typeof storedReplySchema>;

export const reuseStateSchema = z.object({
  /** Replies up to this time are of a model that has since changed. */
  void_until: z.int(),
  /** By task and target, each set of tools that its control has been seen to call. */
  controls: z.record(z.string(), z.array(z.string())),
});

export type ReuseState = z.output<typeof reuseStateSchema>;

/** Replies that were written together, and are dropped together. */
interface Batch {
  at: number;
  keys: string[];
  bytes: number;
}

const NO_STATE: ReuseState = { void_until: 0, controls: {} };

/** The replies that a target has paid for. */
export class ReplyStore {
  readonly #replies: Collection<unknown>;
  /** By time, so that pruning reads no reply that stays. */
  readonly #batches: Collection<Batch>;
  readonly #state: Collection<ReuseState>;

  constructor(
    store: Store,
    private readonly target: string,
    private readonly days: number,
  ) {
    this.#replies = store.collection('replies');
    this.#batches = store.collection('reply-batches');
    this.#state = store.collection('reply-state');
  }

  /** One that is damaged, too old, or not from after `voidUntil` is not there. */
  async get(key: string, voidUntil: number): Promise<StoredReply | undefined> {
    const reply = this.sound(await this.#replies.get(key).catch(() => undefined));
    return reply?.key === key && this.#isCurrent(reply, voidUntil) ? reply : undefined;
  }

  add(replies: readonly Omit<StoredReply, 'sum'>[]): Promise<void> {
    return this.#write(replies.map((reply) => ({ ...reply, sum: this.#sumOf(reply) })));
  }

  /** Undefined unless it is a whole reply of this target. */
  sound(given: unknown): StoredReply | undefined {
    const { data } = storedReplySchema.safeParse(given);
    return data && data.sum === this.#sumOf(data) ? data : undefined;
  }

  /** Takes another sidecar's replies, where they are newer than its own. */
  async merge(replies: readonly StoredReply[]): Promise<void> {
    const { void_until: voidUntil } = await this.state();
    const newer = new Map<number, StoredReply[]>();
    for (const reply of replies.filter((each) => this.#isCurrent(each, voidUntil))) {
      const own = await this.get(reply.key, voidUntil);
      if (!own || own.at < reply.at) newer.set(reply.at, [...(newer.get(reply.at) ?? []), reply]);
    }
    await Promise.all([...newer.values()].map((batch) => this.#write(batch)));
  }

  /** A page of the usable replies, and where the next one starts. */
  async page(after: string | undefined, limit: number): Promise<{ replies: StoredReply[]; next: string | null }> {
    const { void_until: voidUntil } = await this.state();
    const page = await this.#replies.list({ after, limit });
    const replies = page.flatMap(({ value }) => this.sound(value) ?? []);
    return {
      replies: replies.filter((reply) => this.#isCurrent(reply, voidUntil)),
      next: page.length < limit ? null : (page.at(-1)?.key ?? null),
    };
  }

  async state(): Promise<ReuseState> {
    return (await this.#state.get('state')) ?? NO_STATE;
  }

  async mergeState(more: Partial<ReuseState>): Promise<void> {
    await this.#state.update('state', (own = NO_STATE) => {
      const controls = new Map(Object.entries(own.controls));
      for (const [key, ways] of Object.entries(more.controls ?? {})) {
        const all = [...new Set([...(controls.get(key) ?? []), ...ways])].slice(-MOST_WAYS);
        controls.delete(key);
        controls.set(key, all);
      }
      return {
        void_until: Math.max(own.void_until, Math.min(Date.now(), more.void_until ?? 0)),
        controls: Object.fromEntries([...controls].slice(-MOST_CONTROLS)),
      };
    });
  }

  /** Drops what is void or too old, and then the oldest until the rest fit `bytes`. */
  async prune(bytes: number): Promise<void> {
    const { void_until: voidUntil } = await this.state();
    let room = bytes;
    for (let after: string | undefined; ;) {
      const page = await this.#batches.list({ descending: true, limit: PAGE, after });
      for (const { key, value: batch } of page) {
        room -= batch.bytes;
        if (room < 0 || !this.#isCurrent(batch, voidUntil)) await this.#drop(key, batch);
      }
      if (page.length < PAGE) return;
      after = page.at(-1)?.key;
    }
  }

  /** The batch goes first, so that no reply is ever stored that pruning would not find. */
  async #write(replies: readonly StoredReply[]): Promise<void> {
    const [first] = replies;
    if (!first) return;
    const batch = { at: first.at, keys: replies.map(({ key }) => key), bytes: JSON.stringify(replies).length };
    await this.#batches.put(`${new Date(first.at).toISOString()}/${first.key}`, batch);
    await Promise.all(replies.map((reply) => this.#replies.put(reply.key, reply)));
  }

  async #drop(id: string, { at, keys }: Batch): Promise<void> {
    const dropOne = async (key: string): Promise<void> => {
      const reply = this.sound(await this.#replies.get(key).catch(() => undefined));
      if (!reply || reply.at <= at) await this.#replies.delete(key);
    };
    await Promise.all(keys.map(dropOne));
    await this.#batches.delete(id);
  }

  #isCurrent({ at }: { at: number }, voidUntil: number): boolean {
    return at > voidUntil && Math.abs(Date.now() - at) < this.days * DAY_MS;
  }

  #sumOf({ key, at, ms, content_type: type, body, exact, echoes, obeyed }: Omit<StoredReply, 'sum'>): string {
    const parts = [this.target, key, at, ms, type, body, exact, echoes.at, echoes.reworded, echoes.digest, obeyed];
    return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 32);
  }
}
