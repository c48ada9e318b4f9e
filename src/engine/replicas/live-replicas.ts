import type { RedisLink } from '../../adapters/store/redis-link.js';

export const HEARTBEAT_MS = 1000;
const LEASE_MS = 6000;

// Redis's clock decides, so the replicas' own need not agree. ARGV: a member to renew, and for how long.
const ROLL_CALL = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
if ARGV[1] then redis.call('ZADD', KEYS[1], now + ARGV[2], ARGV[1]) end
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
return redis.call('ZRANGE', KEYS[1], 0, -1)`;

export interface Member {
  replica: string;
  /** Stands for its revision. */
  scope: string;
  publicKey: string;
}

/** The replicas of a target that are alive. */
export class LiveReplicas {
  readonly #entry: string;

  constructor(
    private readonly link: RedisLink,
    private readonly key: string,
    readonly self: Member,
  ) {
    this.#entry = JSON.stringify(self);
  }

  async renew(): Promise<void> {
    await this.link.call((redis) => redis.eval(ROLL_CALL, 1, this.key, this.#entry, LEASE_MS));
  }

  /** Of every revision, without this one. */
  async others(): Promise<Member[]> {
    const entries = (await this.link.call((redis) => redis.eval(ROLL_CALL, 1, this.key))) as string[];
    return entries.filter((entry) => entry !== this.#entry).map((entry) => JSON.parse(entry) as Member);
  }

  async find(replica: string): Promise<Member | undefined> {
    return (await this.others()).find((member) => member.replica === replica);
  }

  async leave(): Promise<void> {
    await this.link.call((redis) => redis.zrem(this.key, this.#entry));
  }
}
