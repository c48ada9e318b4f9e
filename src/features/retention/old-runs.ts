import type { Config } from '../../adapters/config/schema.js';
import type { Store } from '../../adapters/store/store.js';
import { Baselines } from '../runs/baselines.js';
import type { RunStore } from '../runs/run-store.js';
import { hasEnded, type Run } from '../runs/run.js';
import type { Runs } from '../runs/runs.js';

const DAY_MS = 86_400_000;
const PAGE = 50;
const MARK = 'pruned-through';

export type PrunedRuns = Pick<Runs, 'runStore' | 'latest' | 'keys'>;

const isYounger = (run: Run, days: number, now: number): boolean =>
  now - Date.parse(run.finished_at ?? run.created_at) < days * DAY_MS;

/**
 * Drops the transcripts, plans and idempotency keys of old runs, and later the runs themselves. Baselines and findings
 * hold copies of their own. Pruning twice does no harm, so replicas need not agree on whose turn it is.
 */
export async function pruneOldRuns(
  store: Store,
  runs: PrunedRuns,
  retention: Config['retention'],
  { now = Date.now(), finishing }: { now?: number; finishing?: string } = {},
): Promise<void> {
  let kept = 0;
  await dropTranscripts(store, runs, (run) => {
    const stays = run.id === finishing || (isYounger(run, retention.days, now) && kept < retention.runs);
    // Cancelled runs must not push the last real results out.
    if (stays) kept += Number(run.id === finishing || run.status === 'done');
    return !stays;
  });
  const [through, cited] = [await prunedThrough(store), await citedRuns(store, runs)];
  for await (const run of runsIn(runs.runStore, { descending: false })) {
    if (run.id > through || isYounger(run, retention.result_days, now)) return;
    if (!cited.has(run.id)) await runs.runStore.delete(run.id);
  }
}

/** The runs of baselines and of the results that the gauges show. They are never deleted. */
export async function citedRuns(store: Store, { latest }: PrunedRuns): Promise<Set<string>> {
  const citations = [...(await new Baselines(store).current()).values(), ...(await latest.list())];
  return new Set(citations.map(({ run }) => run));
}

/** The id of the newest run that has no transcript left in it or before it. */
export const prunedThrough = async (store: Store): Promise<string> =>
  (await store.collection<string>('retention').get(MARK)) ?? '';

/** Asks about each run that may have transcripts, newest first. A run that has not ended keeps them. */
export async function dropTranscripts(
  store: Store,
  { runStore, keys }: PrunedRuns,
  isSurplus: (run: Run) => boolean,
): Promise<void> {
  const before = await prunedThrough(store);
  let mark: string | undefined;
  for await (const run of runsIn(runStore, { descending: true })) {
    if (run.id <= before) break;
    if (!isSurplus(run) || !hasEnded(run)) {
      mark = undefined;
      continue;
    }
    await store.trials.pruneTranscripts(run.id, []);
    await runStore.dropPreparation(run.id);
    mark ??= run.id;
  }
  if (mark === undefined) return;
  await keys.forgetThrough(mark);
  await store.collection<string>('retention').put(MARK, mark);
}

export async function* runsIn(runStore: RunStore, order: { descending: boolean }): AsyncGenerator<Run> {
  for (let after: string | undefined; ;) {
    const page = await runStore.list({ ...order, limit: PAGE, after });
    yield* page;
    if (page.length < PAGE) return;
    after = page.at(-1)?.id;
  }
}
