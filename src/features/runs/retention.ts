import type { Config } from '../../adapters/config/schema.js';
import type { Store } from '../../adapters/store/store.js';
import { Baselines } from './baselines.js';
import type { RunBook } from './run-book.js';
import { hasEnded, type Run } from './run.js';
import type { Runs } from './runs.js';

const DAY_MS = 86_400_000;
const PAGE = 50;

const isYounger = (run: Run, days: number, now: number): boolean =>
  now - Date.parse(run.finished_at ?? run.created_at) < days * DAY_MS;

/**
 * Drops the transcripts, plans and idempotency keys of old runs, and later the runs themselves. Baselines and findings
 * hold copies of their own. Pruning twice does no harm, so replicas need not agree on whose turn it is.
 */
export async function pruneOldRuns(
  store: Store,
  runs: Pick<Runs, 'book' | 'latest' | 'keys'>,
  retention: Config['retention'],
  { now = Date.now(), finishing }: { now?: number; finishing?: string } = {},
): Promise<void> {
  const { book } = runs;
  const prunedThrough = await dropTranscripts(store, runs, retention, now, finishing);
  const cited = new Set(
    [...(await new Baselines(store).current()).values(), ...(await runs.latest.list())].map(({ run }) => run),
  );
  for await (const run of runsIn(book, { descending: false })) {
    if (run.id > prunedThrough || isYounger(run, retention.result_days, now)) return;
    if (!cited.has(run.id)) await book.delete(run.id);
  }
}

/** Resolves to the id of the newest run that has no transcript left in it or before it. */
async function dropTranscripts(
  store: Store,
  { book, keys }: Pick<Runs, 'book' | 'keys'>,
  { runs: most, days }: Config['retention'],
  now: number,
  finishing: string | undefined,
): Promise<string> {
  const marks = store.collection<string>('retention');
  const before = (await marks.get('pruned-through')) ?? '';
  let kept = 0;
  let mark: string | undefined;
  for await (const run of runsIn(book, { descending: true })) {
    if (run.id <= before) break;
    if (run.id === finishing || !hasEnded(run) || (isYounger(run, days, now) && kept < most)) {
      // Cancelled runs must not push the last real results out.
      kept += Number(run.id === finishing || run.status === 'done');
      mark = undefined;
      continue;
    }
    await store.trials.pruneTranscripts(run.id, []);
    await book.dropPreparation(run.id);
    mark ??= run.id;
  }
  if (mark === undefined) return before;
  await keys.forgetThrough(mark);
  await marks.put('pruned-through', mark);
  return mark;
}

async function* runsIn(book: RunBook, order: { descending: boolean }): AsyncGenerator<Run> {
  for (let after: string | undefined; ;) {
    const page = await book.list({ ...order, limit: PAGE, after });
    yield* page;
    if (page.length < PAGE) return;
    after = page.at(-1)?.id;
  }
}
