import type { Store } from '../../adapters/store/store.js';
import type { RunStore } from '../runs/run-store.js';
import { runsIn } from './old-runs.js';
import { hasEnded } from '../runs/run.js';

const DAY_MS = 86_400_000;
const PAGE = 50;

export interface LeftoverRules {
  /** `retention.result_days`. */
  days: number;
  /** The keys of the calibrations that the configured judges use. */
  calibrations: readonly string[];
  now?: number;
}

/** Drops what accumulates beside the runs: whatever only a deleted run needed, and old records of other work. */
export async function pruneLeftovers(
  store: Store,
  runStore: RunStore,
  { days, calibrations, now = Date.now() }: LeftoverRules,
): Promise<void> {
  const isOld = (time: string | number): boolean => now - new Date(time).getTime() > days * DAY_MS;
  const isOrphan = async ({ run }: { run: string }): Promise<boolean> => !(await runStore.find(run));

  await dropWhere(store, 'flagger', isOrphan);
  // The result of a suite that still exists keeps its run, so these are of suites that were removed.
  await dropWhere(store, 'latest', isOrphan);
  await dropWhere<{ updated_at: string }>(store, 'searches', (search) => isOld(search.updated_at));
  for (const name of ['experiments', 'explanations'])
    await dropWhere<{ created_at: string }>(store, name, (study) => isOld(study.created_at));
  await dropWhere<{ at: string }>(store, 'study-samples', ({ at }) => isOld(at));
  await dropWhere<{ due: number }>(store, 'schedules', ({ due }) => isOld(due));
  await dropWhere<{ at: string }>(store, 'calibrations', ({ at }, key) => isOld(at) && !calibrations.includes(key));

  // Each suite's last event stays, because it says where today's baseline came from.
  const suites = new Set<string>();
  await dropWhere<{ at: string; suite: string }>(store, 'baseline-history', ({ at, suite }) => {
    const isSuperseded = suites.has(suite);
    suites.add(suite);
    return isSuperseded && isOld(at);
  });

  const cited = new Set<string | null>();
  for await (const run of runsIn(runStore, { descending: true })) {
    // It may be about to cite any of them.
    if (!hasEnded(run) && run.target_hash === null) return;
    cited.add(run.target_hash);
  }
  await dropWhere(store, 'targets', (_snapshot, hash) => !cited.has(hash));
}

/** Asks about each document, from the greatest key down. */
async function dropWhere<T>(
  store: Store,
  name: string,
  isStale: (value: T, key: string) => boolean | Promise<boolean>,
): Promise<void> {
  const collection = store.collection<T>(name);
  for (let after: string | undefined; ;) {
    const page = await collection.list({ descending: true, limit: PAGE, after });
    for (const { key, value } of page) if (await isStale(value, key)) await collection.delete(key);
    if (page.length < PAGE) return;
    after = page.at(-1)?.key;
  }
}
