import { randomUUID } from 'node:crypto';
import { mapInSteps } from '../../base/steps.js';
import { OUTCOMES } from '../../core/gate/verdict.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import { withPauses } from '../threads/pause.js';
import type { RedisLink } from './redis-link.js';
import type { Collection, ListOptions, Store, StoreSize, TrialLog } from './store.js';
import { trialLogOn } from './trial-log.js';

const PAGE = 1000;
/** Redis estimates a hash's size from this many of its fields. */
const SIZE_SAMPLES = 1000;

// A run's transcripts are one hash. A field named by a bare slot is plain JSON, and the fields below are packed. A replica
// that knows only plain JSON takes a packed transcript for a pruned one, and its own pruning clears the whole hash. So
// both kinds of replica can share a Redis, and the format number is the same for both.
const PACKED = 'packed:';
const PIECE = 'piece:';

// KEYS: bodies, index, receipt. ARGV: key, body, and the body that must be there now ('' for none), unless any will do.
// A write whose reply was lost is sent again, and its receipt keeps it from being made twice.
const WRITE = `
if ARGV[3] then
  if redis.call('EXISTS', KEYS[3]) == 1 then return 1 end
  if (redis.call('HGET', KEYS[1], ARGV[1]) or '') ~= ARGV[3] then return 0 end
  redis.call('SET', KEYS[3], 1, 'EX', 600)
end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('ZADD', KEYS[2], 0, ARGV[1])
return 1`;

const DELETE = `
redis.call('HDEL', KEYS[1], ARGV[1])
redis.call('ZREM', KEYS[2], ARGV[1])`;

// KEYS: records, transcripts, every slot, the slots of this outcome, and those of each outcome to take it out of.
// ARGV: slot, record, transcript, whether to overwrite, the JSON list of pieces that it needs, then pairs of id and piece.
// Gives the earlier record, or the list of missing pieces, or nothing once it has stored the trial.
const WRITE_TRIAL = `
local earlier = redis.call('HGET', KEYS[1], ARGV[1])
if earlier and ARGV[4] == 'false' then return earlier end
for at = 6, #ARGV, 2 do redis.call('HSETNX', KEYS[2], '${PIECE}' .. ARGV[at], ARGV[at + 1]) end
local missing = {}
for _, id in ipairs(cjson.decode(ARGV[5])) do
  if redis.call('HEXISTS', KEYS[2], '${PIECE}' .. id) == 0 then missing[#missing + 1] = id end
end
if #missing > 0 then return missing end
redis.call('HSET', KEYS[1], ARGV[1], ARGV[2])
redis.call('HSET', KEYS[2], '${PACKED}' .. ARGV[1], ARGV[3])
if earlier then redis.call('HDEL', KEYS[2], ARGV[1]) end
for at = 5, #KEYS do redis.call('ZREM', KEYS[at], ARGV[1]) end
redis.call('ZADD', KEYS[3], ARGV[1], ARGV[1])
redis.call('ZADD', KEYS[4], ARGV[1], ARGV[1])`;

// KEYS: records, transcripts, and the sets of slots. ARGV: the slots.
const REMOVE_TRIALS = `
for _, slot in ipairs(ARGV) do
  redis.call('HDEL', KEYS[1], slot)
  redis.call('HDEL', KEYS[2], slot, '${PACKED}' .. slot)
  for at = 3, #KEYS do redis.call('ZREM', KEYS[at], slot) end
end`;

const RUN_PARTS = ['trials', 'transcripts', 'slots', ...OUTCOMES.map((outcome) => `slots-${outcome}`)];

const parsed = <T>(body: string | null | undefined): T | undefined => (body ? (JSON.parse(body) as T) : undefined);

/** The start of every key and channel of a target. */
export const namespaceOf = (target: string): string => `siskin:{${target}}`;

/** Each collection is a hash of bodies, with a sorted set of its keys for paging. */
export class RedisStore implements Store {
  readonly #namespace: string;

  constructor(
    private readonly link: RedisLink,
    target: string,
  ) {
    this.#namespace = namespaceOf(target);
  }

  collection<T>(name: string): Collection<T> {
    const { link } = this;
    const [bodies, index] = [`${this.#namespace}:documents:${name}`, `${this.#namespace}:keys:${name}`];
    const read = (key: string): Promise<string | null> => link.call((redis) => redis.hget(bodies, key));
    const write = (key: string, value: T, ...expected: string[]): Promise<unknown> => {
      const [body, receipt] = [JSON.stringify(value), `${this.#namespace}:receipt:${randomUUID()}`];
      return link.call((redis) => redis.eval(WRITE, 3, bodies, index, receipt, key, body, ...expected));
    };
    return {
      get: async (key) => parsed<T>(await read(key)),
      put: async (key, value) => void (await write(key, value)),
      async update(key, change) {
        for (;;) {
          const current = await read(key);
          const changed = change(parsed<T>(current));
          if (changed === undefined) return parsed<T>(current);
          if (await write(key, changed, current ?? '')) return changed;
        }
      },
      delete: async (key) => void (await link.call((redis) => redis.eval(DELETE, 2, bodies, index, key))),
      list: async (options = {}) => {
        const keys = await this.#keysOf(index, options);
        const found = await this.#fields(bodies, keys);
        // A document may be deleted between the two reads.
        const present = keys.flatMap((key, at) => (found[at] ? [{ key, body: found[at] }] : []));
        // One at a time, since the record of a run with thousands of tools is megabytes long.
        return withPauses(mapInSteps(present, ({ key, body }) => ({ key, value: parsed<T>(body) as T }), 1));
      },
    };
  }

  readonly trials: TrialLog = trialLogOn({
    write: async ({ trial, body, needs, brings, overwrite }) => {
      const outcomes = [trial.outcome, ...(overwrite ? OUTCOMES : [])].map((outcome) => `slots-${outcome}`);
      const keys = ['trials', 'transcripts', 'slots', ...outcomes].map((part) => this.#ofRun(part, trial.run));
      const values = [trial.slot, JSON.stringify(trial), body, String(overwrite), JSON.stringify(needs)];
      const command = [WRITE_TRIAL, keys.length, ...keys, ...values, ...[...brings].flat()];
      const reply = (await this.link.call((redis) => redis.call('EVAL', command))) as string[] | string | null;
      return Array.isArray(reply) ? { missing: reply } : { earlier: parsed<TrialRecord>(reply) };
    },
    read: async (run, slot) => {
      const trial = parsed<TrialRecord>((await this.#fields(this.#ofRun('trials', run), [String(slot)]))[0]);
      if (!trial) return undefined;
      const [packed, plain] = await this.#transcriptFields(run, [`${PACKED}${slot}`, String(slot)]);
      return { trial, body: packed ?? plain?.toString() ?? null };
    },
    pieces: (run, ids) =>
      this.#transcriptFields(
        run,
        ids.map((id) => PIECE + id),
      ),
    list: async (run, { outcome, suite, after = -1, limit }) => {
      const index = this.#ofRun(outcome ? `slots-${outcome}` : 'slots', run);
      const size = suite === undefined ? limit : PAGE;
      const found: TrialRecord[] = [];
      for (let from = String(after); found.length < limit;) {
        const slots = await this.link.call((redis) => redis.zrangebyscore(index, `(${from}`, '+inf', 'LIMIT', 0, size));
        const page = (await this.#fields(this.#ofRun('trials', run), slots)).flatMap(
          (body) => parsed<TrialRecord>(body) ?? [],
        );
        found.push(...page.filter((trial) => suite === undefined || trial.suite === suite));
        if (slots.length < size) break;
        from = slots.at(-1) as string;
      }
      return found.slice(0, limit);
    },
    remove: async (run, slots) => {
      const keys = RUN_PARTS.map((part) => this.#ofRun(part, run));
      if (slots.length > 0)
        await this.link.call((redis) => redis.call('EVAL', [REMOVE_TRIALS, keys.length, ...keys, ...slots]));
    },
    pruneTranscripts: async (run, keep) => {
      const key = this.#ofRun('transcripts', run);
      if (keep.length === 0) return void (await this.link.call((redis) => redis.unlink(key)));
      const kept = new Set(keep.flatMap((slot) => [`${PACKED}${slot}`, String(slot)]));
      const fields = await this.link.call((redis) => redis.hkeys(key));
      const surplus = fields.filter((field) => !kept.has(field) && !field.startsWith(PIECE));
      for (let at = 0; at < surplus.length; at += PAGE)
        await this.link.call((redis) => redis.hdel(key, ...surplus.slice(at, at + PAGE)));
    },
    drop: async (run) => {
      await this.link.call((redis) => redis.unlink(RUN_PARTS.map((part) => this.#ofRun(part, run))));
    },
  });

  /** Of the runs, which are nearly all of it. */
  async size(): Promise<StoreSize> {
    const runs = await this.#keysOf(`${this.#namespace}:keys:runs`, {});
    const keys = [
      ...['runs', 'plans'].map((name) => `${this.#namespace}:documents:${name}`),
      ...runs.flatMap((run) => RUN_PARTS.map((part) => this.#ofRun(part, run))),
    ];
    let bytes = 0;
    for (let at = 0; at < keys.length; at += PAGE) {
      const sizes = await this.link.call((redis) =>
        Promise.all(keys.slice(at, at + PAGE).map((key) => redis.memory('USAGE', key, 'SAMPLES', SIZE_SAMPLES))),
      );
      for (const size of sizes) bytes += size ?? 0;
    }
    return { bytes };
  }

  close(): Promise<void> {
    this.link.close();
    return Promise.resolve();
  }

  #ofRun(part: string, run: string): string {
    return `${this.#namespace}:${part}:${run}`;
  }

  async #fields(key: string, fields: string[]): Promise<(string | null)[]> {
    return fields.length === 0
      ? []
      : this.link.call((redis) => redis.call('HMGET', [key, ...fields]) as Promise<string[]>);
  }

  #transcriptFields(run: string, fields: string[]): Promise<(Buffer | null)[]> {
    const key = this.#ofRun('transcripts', run);
    return this.link.call((redis) => redis.callBuffer('HMGET', [key, ...fields]) as Promise<(Buffer | null)[]>);
  }

  #keysOf(index: string, { prefix = '', descending = false, after, limit = -1 }: ListOptions): Promise<string[]> {
    const end = `${prefix}\u{10FFFF}`;
    const precedes = (a: string, b: string): boolean => Buffer.compare(Buffer.from(a), Buffer.from(b)) < 0;
    const low = !descending && after !== undefined && !precedes(after, prefix) ? `(${after}` : `[${prefix}`;
    const high = `(${descending && after !== undefined && precedes(after, end) ? after : end}`;
    return this.link.call((redis) =>
      descending
        ? redis.zrevrangebylex(index, high, low, 'LIMIT', 0, limit)
        : redis.zrangebylex(index, low, high, 'LIMIT', 0, limit),
    );
  }
}
