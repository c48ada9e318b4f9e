import { randomUUID } from 'node:crypto';
import { OUTCOMES } from '../../core/gate/verdict.js';
import type { Transcript, TrialRecord } from '../../core/transcript/records.js';
import type { RedisLink } from './redis-link.js';
import type { Collection, ListOptions, Store, TrialLog } from './store.js';

const PAGE = 1000;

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

// KEYS: records, transcripts, every slot, the slots of this outcome. ARGV: slot, record, transcript.
const ADD_TRIAL = `
if redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2]) == 0 then return redis.call('HGET', KEYS[1], ARGV[1]) end
redis.call('HSET', KEYS[2], ARGV[1], ARGV[3])
redis.call('ZADD', KEYS[3], ARGV[1], ARGV[1])
redis.call('ZADD', KEYS[4], ARGV[1], ARGV[1])`;

// As ADD_TRIAL, with the slots of every other outcome as further KEYS.
const REPLACE_TRIAL = `
redis.call('HDEL', KEYS[1], ARGV[1])
for at = 5, #KEYS do redis.call('ZREM', KEYS[at], ARGV[1]) end
${ADD_TRIAL}`;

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
        return keys.flatMap((key, at) => (found[at] ? [{ key, value: parsed<T>(found[at]) as T }] : []));
      },
    };
  }

  readonly trials: TrialLog = {
    add: async (trial, transcript) => {
      const keys = ['trials', 'transcripts', 'slots', `slots-${trial.outcome}`].map((part) =>
        this.#ofRun(part, trial.run),
      );
      const values = [trial.slot, JSON.stringify(trial), JSON.stringify(transcript)];
      const earlier = await this.link.call((redis) => redis.eval(ADD_TRIAL, keys.length, ...keys, ...values));
      return parsed<TrialRecord>(earlier as string | null) ?? trial;
    },
    replace: async (trial, transcript) => {
      const outcomes = [trial.outcome, ...OUTCOMES.filter((outcome) => outcome !== trial.outcome)];
      const keys = ['trials', 'transcripts', 'slots', ...outcomes.map((outcome) => `slots-${outcome}`)].map((part) =>
        this.#ofRun(part, trial.run),
      );
      const values = [trial.slot, JSON.stringify(trial), JSON.stringify(transcript)];
      await this.link.call((redis) => redis.eval(REPLACE_TRIAL, keys.length, ...keys, ...values));
    },
    get: async (run, slot) => {
      const field = (part: string): Promise<string | null> =>
        this.link.call((redis) => redis.hget(this.#ofRun(part, run), String(slot)));
      const trial = parsed<TrialRecord>(await field('trials'));
      return trial && { trial, transcript: parsed<Transcript>(await field('transcripts')) ?? null };
    },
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
    pruneTranscripts: async (run, keep) => {
      const key = this.#ofRun('transcripts', run);
      const kept = new Set(keep.map(String));
      const surplus = (await this.link.call((redis) => redis.hkeys(key))).filter((slot) => !kept.has(slot));
      for (let at = 0; at < surplus.length; at += PAGE)
        await this.link.call((redis) => redis.hdel(key, ...surplus.slice(at, at + PAGE)));
    },
    drop: async (run) => {
      const parts = ['trials', 'transcripts', 'slots', ...OUTCOMES.map((outcome) => `slots-${outcome}`)];
      await this.link.call((redis) => redis.unlink(parts.map((part) => this.#ofRun(part, run))));
    },
  };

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
