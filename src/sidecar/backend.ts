import { resolve } from 'node:path';
import type { Logger } from 'pino';
import type { Config } from '../adapters/config/schema.js';
import { LocalQueue } from '../engine/scheduler/local-queue.js';
import type { WorkQueue } from '../engine/scheduler/queue.js';
import { SqliteStore } from '../adapters/store/sqlite.js';
import type { Store } from '../adapters/store/store.js';
import type { TrialDesk } from '../engine/trial/desk.js';
import type { Feature } from './feature.js';

export interface Backend {
  store: Store;
  queue: WorkQueue;
  features: Feature[];
  trialJobs(): Promise<{ waiting: number; active: number }>;
  close(): Promise<void>;
}

// Loaded only when it is used, so that a single sidecar starts sooner and stays smaller.
const redisBackend = (): Promise<typeof import('./redis-backend.js')> => import('./redis-backend.js');

export async function openStore({ store, directory, target }: Config): Promise<Store> {
  if (store.redis) return (await redisBackend()).openRedisStore(store.redis, target);
  return SqliteStore.open(resolve(directory, store.path ?? '.siskin'), target);
}

export async function openBackend(config: Config, desk: TrialDesk, log: Logger): Promise<Backend> {
  if (config.store.redis) return (await redisBackend()).openRedisBackend(config.store.redis, config, desk, log);
  const [store, queue] = [await openStore(config), new LocalQueue()];
  return {
    store,
    queue,
    features: [],
    // A trial is taken from the plan only when there is room for it.
    trialJobs: () => Promise.resolve({ waiting: 0, active: desk.liveTrials }),
    close: () => queue.close().then(() => store.close()),
  };
}
