import type { Store } from '../../adapters/store/store.js';
import { citedRuns, dropTranscripts, prunedThrough, runsIn, type PrunedRuns } from './old-runs.js';
import { hasEnded } from '../runs/run.js';

/** A store that takes most of its volume leaves the rest of this share for the next run. */
const SHARE_OF_CAPACITY = 0.8;
/** Measuring Redis costs a call for each run, so it is done at most this often while runs are deleted. */
const MOST_MEASUREMENTS = 50;

/**
 * Drops the oldest runs' transcripts, and then the oldest runs, until the store is within `size` and fits its volume.
 * The newest run keeps its transcripts for its report, unless the volume would stay full.
 */
export async function pruneToSize(store: Store, runs: PrunedRuns, size: number | undefined): Promise<void> {
  const excess = async (): Promise<'volume' | 'size' | undefined> => {
    const { bytes, capacity = Infinity } = await store.size();
    return bytes > capacity * SHARE_OF_CAPACITY ? 'volume' : bytes > (size ?? Infinity) ? 'size' : undefined;
  };
  if (!(await excess())) return;

  const ended: { id: string; isDone: boolean }[] = [];
  for await (const run of runsIn(runs.runStore, { descending: false }))
    if (hasEnded(run)) ended.push({ id: run.id, isDone: run.status === 'done' });
  const newest = ended.findLast(({ isDone }) => isDone)?.id;

  const before = await prunedThrough(store);
  for (const { id } of ended.filter((run) => run.id > before)) {
    const cause = await excess();
    if (!cause) return;
    await dropTranscripts(store, runs, (run) => run.id <= id && (run.id !== newest || cause === 'volume'));
  }

  const cited = await citedRuns(store, runs);
  const spare = ended.filter(({ id }) => id !== newest && !cited.has(id));
  const step = Math.ceil(spare.length / MOST_MEASUREMENTS);
  while (spare.length > 0 && (await excess()))
    for (const { id } of spare.splice(0, step)) await runs.runStore.delete(id);
}
