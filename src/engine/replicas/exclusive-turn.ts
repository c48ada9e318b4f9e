import { setTimeout as sleep } from 'node:timers/promises';
import { every } from '../../base/every.js';
import type { RedisLink } from '../../adapters/store/redis-link.js';
import type { Bus } from './bus.js';
import { HEARTBEAT_MS } from './live-replicas.js';

const LEASE_MS = 8000;
const WAIT_MS = 50;

const TAKE = `
local holder = redis.call('GET', KEYS[1])
if holder and holder ~= ARGV[1] then return 0 end
redis.call('SET', KEYS[1], ARGV[1], 'PX', ARGV[2])
return 1`;
const GIVE_BACK = `if redis.call('GET', KEYS[1]) == ARGV[1] then redis.call('DEL', KEYS[1]) end`;

/** Under `correlate: exclusive`, one trial at a time owns the traffic of every replica. */
export class ExclusiveTurn {
  #seen: { wireId: string; at: number } | undefined;
  /** Stops watching whose turn it is. */
  readonly close: () => void;

  /** `longestTrialMs` is how long a turn is still honoured once Redis has stopped confirming it. */
  constructor(
    private readonly link: RedisLink,
    private readonly bus: Bus,
    private readonly key: string,
    private readonly longestTrialMs: number,
  ) {
    bus.handle('turn', () => this.refresh());
    this.close = every(HEARTBEAT_MS, () => this.refresh());
  }

  get holder(): string | undefined {
    return this.#seen && Date.now() - this.#seen.at < this.longestTrialMs ? this.#seen.wireId : undefined;
  }

  async refresh(): Promise<void> {
    const wireId = await this.link.call((redis) => redis.get(this.key));
    this.#seen = wireId ? { wireId, at: Date.now() } : undefined;
  }

  /** Resolves once every replica knows, to the function that gives the turn back. */
  async take(wireId: string, signal: AbortSignal): Promise<() => Promise<void>> {
    const claim = (): Promise<unknown> => this.link.call((redis) => redis.eval(TAKE, 1, this.key, wireId, LEASE_MS));
    const announce = (): Promise<unknown> => Promise.all([this.refresh(), this.bus.poll('turn', null, signal)]);
    while (!(await claim())) await sleep(WAIT_MS, undefined, { signal });
    const stopRenewing = every(HEARTBEAT_MS, claim);
    const giveBack = async (): Promise<void> => {
      stopRenewing();
      await this.link.call((redis) => redis.eval(GIVE_BACK, 1, this.key, wireId));
      await announce();
    };
    await announce().catch(async (error: unknown) => {
      await giveBack();
      throw error;
    });
    return giveBack;
  }
}
