import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { every } from '../../base/every.js';
import type { RedisLink } from '../../adapters/store/redis-link.js';
import type { SharedLimits } from '../scheduler/pace.js';
import { HEARTBEAT_MS } from './live-replicas.js';

const LEASE_MS = 6000;
const ASK_AGAIN_MS = 10;

// Redis's clock decides, so the replicas' own need not agree.
const NOW = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)`;

// A ticket sorts by when it was drawn, so a busy run cannot starve another job. ARGV: a name, a lease, its ticket.
const STAND_IN_LINE = `${NOW}
local ticket = ARGV[3] or time[1] .. string.format('%06d', time[2]) .. ARGV[1]
redis.call('ZADD', KEYS[1], now + ARGV[2], ticket)
redis.call('ZREMRANGEBYSCORE', KEYS[1], '-inf', now)
redis.call('PEXPIRE', KEYS[1], ARGV[2])
local ahead = 0
for _, other in ipairs(redis.call('ZRANGE', KEYS[1], 0, -1)) do
  if other < ticket then ahead = ahead + 1 end
end
return {ticket, ahead}`;

const RESERVE = `${NOW}
local wait = math.max(0, (redis.call('GET', KEYS[1]) or 0) - now)
redis.call('SET', KEYS[1], now + wait + ARGV[1], 'PX', math.max(1, math.ceil(wait + ARGV[1])))
return math.ceil(wait)`;

/** Holds a revision's replicas to one `concurrency` and one pace. A dead replica's slots are free after their lease. */
export class RedisLimits implements SharedLimits {
  constructor(
    private readonly link: RedisLink,
    private readonly prefix: string,
  ) {}

  async takeSlot(limit: () => number, signal: AbortSignal): Promise<() => Promise<void>> {
    const [key, name] = [`${this.prefix}:slots`, randomUUID()];
    const stand = (...ticket: string[]): Promise<[string, number]> =>
      this.link.call(
        (redis) => redis.eval(STAND_IN_LINE, 1, key, name, LEASE_MS, ...ticket) as Promise<[string, number]>,
      );
    const [ticket, atFirst] = await stand();
    const stopRenewing = every(HEARTBEAT_MS, () => stand(ticket));
    const free = async (): Promise<void> => {
      stopRenewing();
      await this.link.call((redis) => redis.zrem(key, ticket)).catch(() => undefined);
    };
    try {
      for (let ahead = atFirst; ahead >= limit(); [, ahead] = await stand(ticket))
        await sleep(ASK_AGAIN_MS, undefined, { signal });
    } catch (error) {
      await free();
      throw error;
    }
    return free;
  }

  reserve(ms: number): Promise<number> {
    return this.link.call((redis) => redis.eval(RESERVE, 1, `${this.prefix}:pace`, ms) as Promise<number>);
  }
}
