import type { Logger } from 'pino';
import { digest } from '../base/hash.js';
import { BullQueue } from '../engine/replicas/bull-queue.js';
import { Bus } from '../engine/replicas/bus.js';
import { ExclusiveTurn } from '../engine/replicas/exclusive-turn.js';
import { pruneOldQueues } from '../engine/replicas/old-queues.js';
import { RedisPeers } from '../engine/replicas/peers.js';
import { RedisLimits } from '../engine/replicas/redis-limits.js';
import { standByRule } from '../engine/replicas/stand-by.js';
import type { Config } from '../adapters/config/schema.js';
import { RedisLink } from '../adapters/store/redis-link.js';
import { namespaceOf, RedisStore } from '../adapters/store/redis.js';
import type { Store } from '../adapters/store/store.js';
import type { LiveTrials } from '../engine/trial/live-trials.js';
import type { Backend } from './backend.js';

const OPEN_WAIT_MS = 2000;

/** For a command, which should not spend tokens on a result that it cannot store. */
export async function openRedisStore(url: string, target: string): Promise<Store> {
  const link = await RedisLink.open(url);
  await link
    .call((redis) => redis.ping())
    .catch((error: unknown) => {
      link.close();
      throw error;
    });
  return new RedisStore(link, target);
}

/** Opens whether or not Redis is up, since ordinary traffic does not need it. */
export async function openRedisBackend(
  url: string,
  config: Config,
  liveTrials: LiveTrials,
  log: Logger,
): Promise<Backend> {
  const link = await RedisLink.open(url, OPEN_WAIT_MS);
  const warn = (cause: string): void => log.warn({ cause }, 'Redis is unavailable');
  if (link.cause) warn(link.cause);
  link.on('down', warn).on('up', () => log.info('Redis is available'));
  if (!config.revision) log.warn('revision is not set, so replicas of different builds would share their trials');

  const namespace = namespaceOf(config.target);
  const scope = digest(config.revision);
  const prefix = `${namespace}:queue:${scope}`;
  const store = new RedisStore(link, config.target);
  const bus = new Bus(link, namespace, { replica: liveTrials.replica, scope }, log);
  const turn =
    config.app?.correlate === 'exclusive'
      ? new ExclusiveTurn(link, bus, `${prefix}:turn`, config.app.timeout_seconds * 1000)
      : undefined;
  liveTrials.peers = new RedisPeers(bus, liveTrials, turn);
  const mustStandBy = standByRule(bus, config.app?.url);
  const queue = new BullQueue({ link, bus, store, prefix, concurrency: config.concurrency, mustStandBy, log });
  await bus.join();
  await turn?.refresh().catch(() => undefined);
  return {
    store,
    queue,
    limits: new RedisLimits(link, prefix),
    trialJobs: () => queue.counts(),
    pruneQueues: (revisionsWithJobs) =>
      pruneOldQueues(link, `${namespace}:queue:`, async () => [
        scope,
        ...(await bus.liveReplicas.others()).map((member) => member.scope),
        ...(await revisionsWithJobs()).map((revision) => digest(revision)),
      ]),
    async close() {
      turn?.close();
      await queue.close();
      await bus.leave();
      await store.close();
    },
  };
}
