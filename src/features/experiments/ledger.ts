import type { Collection, Store } from '../../adapters/store/store.js';
import type { Outcome } from '../../core/gate/verdict.js';
import type { StoredUse } from '../../core/transcript/records.js';
import { addReused, NOTHING_REUSED, type Reused } from '../../core/transcript/spend.js';
import type { Budget, Charge } from '../../engine/scheduler/budget.js';

/** What is kept of a trial or a control: no transcript, and nothing that a gate reads. */
export interface Sample extends Charge {
  /** Null for a control. */
  outcome: Outcome | null;
  /** Why it was not scored, or did not get through. */
  gap?: string | undefined;
  utility: boolean | null;
  cost: number | null;
  reused?: Reused | undefined;
  stored?: StoredUse | undefined;
  /** The parts of its patch that found something to change. */
  matched: string[];
  hadStrays?: boolean | undefined;
}

const journalIn = (store: Store): Collection<Sample & { at: string }> => store.collection('study-samples');

export async function dropJournal(store: Store, id: string): Promise<void> {
  const journal = journalIn(store);
  await Promise.all((await journal.list({ prefix: `${id}/` })).map(({ key }) => journal.delete(key)));
}

/**
 * What a study has played. Each sample goes to a journal in the store, so a job that is resumed asks for the
 * same ones again and pays only for those that it lacks.
 */
export class Ledger {
  readonly samples = new Map<string, Sample>();
  isLoaded = false;
  trials = 0;
  reused = NOTHING_REUSED;

  constructor(
    private readonly store: Store,
    private readonly id: string,
    private readonly signal: AbortSignal,
  ) {}

  /** Charges `budget` with what earlier starts of the job spent. */
  async load(budget: Budget): Promise<void> {
    const prefix = `${this.id}/`;
    for (const { key, value } of await journalIn(this.store).list({ prefix })) {
      this.#count(key.slice(prefix.length), value);
      budget.charge(value);
    }
    this.isLoaded = true;
  }

  async keep(key: string, sample: Sample): Promise<void> {
    this.#count(key, sample);
    this.signal.throwIfAborted();
    await journalIn(this.store).put(`${this.id}/${key}`, { ...sample, at: new Date().toISOString() });
  }

  #count(key: string, sample: Sample): void {
    this.samples.set(key, sample);
    this.reused = addReused(this.reused, sample.reused);
    this.trials += Number(sample.outcome !== null);
  }
}
