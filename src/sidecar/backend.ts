import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Config } from '../adapters/config/schema.js';
import { localLimits, type SharedLimits } from '../engine/scheduler/pace.js';
import { LocalQueue, type WorkQueue } from '../engine/scheduler/queue.js';
import { SqliteFile, StoreInUseError } from '../adapters/store/sqlite-file.js';
import { SqliteStore } from '../adapters/store/sqlite.js';
import type { Store } from '../adapters/store/store.js';
import type { LiveTrials } from '../engine/trial/live-trials.js';

export interface Backend {
  store: Store;
  queue: WorkQueue;
  limits: SharedLimits;
  trialJobs(): Promise<{ waiting: number; active: number }>;
  /** Deletes the queues of revisions that have neither a replica nor a live job. */
  pruneQueues?(revisionsWithJobs: () => Promise<string[]>): Promise<void>;
  close(): Promise<void>;
}

const OPEN_WAIT_MS = 5000;

// Loaded only when it is used, so that a single sidecar starts sooner and stays smaller.
const redisBackend = (): Promise<typeof import('./redis-backend.js')> => import('./redis-backend.js');

const folderOf = ({ store, directory }: Config): string => resolve(directory, store.path ?? '.siskin');

/** For a command, which may run beside a sidecar, and should not spend tokens on a result that it cannot store. */
export async function openStore(config: Config): Promise<Store> {
  if (config.store.redis) return (await redisBackend()).openRedisStore(config.store.redis, config.target);
  const file = new SqliteFile(folderOf(config), { sole: false });
  await file.check().catch(async (error: unknown) => {
    await file.close();
    throw error;
  });
  return new SqliteStore(file, config.target);
}

/** Opens whatever state the disk is in, since ordinary traffic does not need it. Only a second sidecar is refused. */
async function openSoleStore(config: Config, log: Logger): Promise<Store> {
  const file = new SqliteFile(folderOf(config), { sole: true })
    .on('down', (cause) => log.warn({ cause }, 'the store is unavailable'))
    .on('up', () => log.info('the store is available'));
  const opening = file.read(['SELECT 1']).catch((error: unknown) => error);
  const result = await Promise.race([opening, sleep(OPEN_WAIT_MS, undefined, { ref: false })]);
  if (result instanceof StoreInUseError) {
    await file.close();
    throw result;
  }
  // So that the log names a store that cannot be written before a run finds it.
  file.check().catch(() => undefined);
  return new SqliteStore(file, config.target);
}

export async function openBackend(config: Config, liveTrials: LiveTrials, log: Logger): Promise<Backend> {
  if (config.store.redis) return (await redisBackend()).openRedisBackend(config.store.redis, config, liveTrials, log);
  const [store, queue] = [await openSoleStore(config, log), new LocalQueue()];
  return {
    store,
    queue,
    limits: localLimits(),
    // A trial is taken from the plan only when there is room for it.
    trialJobs: () => Promise.resolve({ waiting: 0, active: liveTrials.size }),
    close: () => queue.close().then(() => store.close()),
  };
}
