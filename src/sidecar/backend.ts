import { resolve } from 'node:path';
import type { Logger } from 'pino';
import type { Config } from '../config/schema.js';
import { LocalQueue } from '../run/local-queue.js';
import type { WorkQueue } from '../run/queue.js';
import { SqliteStore } from '../store/sqlite.js';
import type { Store } from '../store/store.js';
import type { TrialDesk } from '../trial/desk.js';

export interface Backend {
  store: Store;
  queue: WorkQueue;
}

export function openStore(config: Config): Promise<Store> {
  return Promise.resolve(SqliteStore.open(resolve(config.directory, config.store.path), config.target));
}

export async function openBackend(config: Config, _desk: TrialDesk, _log: Logger): Promise<Backend> {
  return { store: await openStore(config), queue: new LocalQueue() };
}
