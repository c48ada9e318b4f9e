import type { Config } from '../config/schema.js';
import type { Store } from '../store/store.js';
import type { RunBook } from './run-book.js';
import { hasEnded, type Run } from './run.js';

const DAY_MS = 86_400_000;
const PAGE = 50;

/**
 * Drops the transcripts, plans and idempotency keys of old runs. Results and trial records stay, and baselines and
 * findings hold copies of their own. Pruning twice does no harm, so replicas need not agree on whose turn it is.
 */
export async function pruneOldRuns(
  store: Store,
  book: RunBook,
  { runs: most, days }: Config['retention'],
  { now = Date.now(), finishing }: { now?: number; finishing?: string } = {},
): Promise<void> {
  const marks = store.collection<string>('retention');
  let kept = 0;
  /** The newest run with nothing left to prune in it or before it. */
  let mark: string | undefined;
  for await (const run of runsAfter(book, await marks.get('pruned-through'))) {
    const young = now - Date.parse(run.finished_at ?? run.created_at) < days * DAY_MS;
    if (run.id === finishing || !hasEnded(run) || (young && kept < most)) {
      // Cancelled runs must not push the last real results out.
      kept += Number(run.id === finishing || run.status === 'done');
      mark = undefined;
      continue;
    }
    await store.trials.pruneTranscripts(run.id, []);
    await book.dropPreparation(run.id);
    mark ??= run.id;
  }
  if (mark === undefined) return;
  await book.forgetKeysThrough(mark);
  await marks.put('pruned-through', mark);
}

/** Newest first. */
async function* runsAfter(book: RunBook, mark = ''): AsyncGenerator<Run> {
  for (let after: string | undefined; ;) {
    const page = (await book.list({ limit: PAGE, after })).filter(({ id }) => id > mark);
    yield* page;
    if (page.length < PAGE) return;
    after = page.at(-1)?.id;
  }
}
