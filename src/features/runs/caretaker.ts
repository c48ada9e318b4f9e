import type { WorkQueue } from '../../engine/scheduler/queue.js';
import type { RunBook } from './run-book.js';
import { hasEnded } from './run.js';

/** Long enough for a lone pod to be scheduled again. */
const ORPHAN_AFTER_MS = 300_000;

export interface CaretakerParts {
  book: RunBook;
  queue: WorkQueue;
  revision: string;
  /** Whether any other replica of a revision is alive. */
  isServed(revision: string): Promise<boolean>;
  orphanAfterMs?: number;
}

/** Sees to it that every live run ends: it is in its revision's queue, or nobody can finish it and it is ended. */
export class Caretaker {
  #stuck = new Map<string, { done: number; since: number }>();

  constructor(private readonly parts: CaretakerParts) {}

  async sweep(): Promise<void> {
    const { book, queue, revision, isServed, orphanAfterMs = ORPHAN_AFTER_MS } = this.parts;
    const stuck = new Map<string, { done: number; since: number }>();
    for (const { id } of await book.live()) {
      // It is listed a moment before it is stored.
      const run = await book.get(id).catch(() => undefined);
      if (!run) continue;
      if (hasEnded(run)) await book.amend(id, () => ({}));
      // Scoring again takes no queue: it lives and dies with the process that began it.
      else if (!run.rescored_from && run.revision === revision) await queue.submit(id);
      else if (run.rescored_from || !(await isServed(run.revision))) {
        const last = this.#stuck.get(id);
        const seen = last?.done === run.progress.done ? last : { done: run.progress.done, since: Date.now() };
        stuck.set(id, seen);
        if (Date.now() - seen.since < orphanAfterMs) continue;
        await book.amend(id, () => ({
          status: 'done',
          verdict: 'inconclusive',
          reason: run.rescored_from
            ? 'the rescoring was interrupted'
            : `no replica of revision "${run.revision}" is left to finish the run`,
          cut_short: true,
          finished_at: new Date().toISOString(),
        }));
      }
    }
    this.#stuck = stuck;
  }
}
