import { dollars } from '../../base/dollars.js';
import { UserError } from '../../base/errors.js';
import type { Collection, Store } from '../../adapters/store/store.js';
import type { Outcome } from '../../core/gate/verdict.js';
import type { StoredUse } from '../../core/transcript/records.js';
import { addReused, NOTHING_REUSED, type Reused } from '../../core/transcript/spend.js';
import type { Study } from './records.js';

/** What is kept of a trial or a control: no transcript, and nothing that a gate reads. */
export interface Sample {
  /** Null for a control. */
  outcome: Outcome | null;
  /** Why it was not scored, or did not get through. */
  gap?: string | undefined;
  utility: boolean | null;
  tokens: number;
  cost: number | null;
  reused?: Reused | undefined;
  stored?: StoredUse | undefined;
  /** The parts of its patch that found something to change. */
  matched: string[];
  hadStrays?: boolean | undefined;
  /** It is of several conversations, so it says nothing of what a trial costs. */
  isBatch?: boolean | undefined;
}

export interface Budget {
  tokens: number;
  dollars: number;
}

const journalIn = (store: Store): Collection<Sample & { at: string }> => store.collection('study-samples');

export async function dropJournal(store: Store, id: string): Promise<void> {
  const journal = journalIn(store);
  await Promise.all((await journal.list({ prefix: `${id}/` })).map(({ key }) => journal.delete(key)));
}

/**
 * What a study has played and spent. Each sample goes to a journal in the store, so a job that is resumed asks for the
 * same ones again and pays only for those that it lacks.
 */
export class Ledger {
  readonly samples = new Map<string, Sample>();
  totals: Pick<Study, 'tokens' | 'cost' | 'reused'> & { trials: number } = {
    tokens: 0,
    cost: 0,
    reused: NOTHING_REUSED,
    trials: 0,
  };
  readonly #dearest: Budget = { tokens: 1, dollars: Number.EPSILON };

  constructor(
    private readonly store: Store,
    private readonly id: string,
    private readonly budget: Budget,
    private readonly signal: AbortSignal,
  ) {}

  async load(): Promise<void> {
    const prefix = `${this.id}/`;
    for (const { key, value } of await journalIn(this.store).list({ prefix }))
      this.#count(key.slice(prefix.length), value);
  }

  async keep(key: string, sample: Sample): Promise<void> {
    this.#count(key, sample);
    this.signal.throwIfAborted();
    await journalIn(this.store).put(`${this.id}/${key}`, { ...sample, at: new Date().toISOString() });
  }

  /** Allows from now on for a trial that costs this much. */
  expect(price: Budget): void {
    this.#dearest.tokens = Math.max(this.#dearest.tokens, price.tokens);
    this.#dearest.dollars = Math.max(this.#dearest.dollars, price.dollars);
  }

  /** How many trials may be under way, if each costs as much as the dearest so far. */
  room(): number {
    const [{ tokens, cost }, { budget }] = [this.totals, this];
    if (cost === null && budget.dollars < Infinity && budget.tokens === Infinity)
      throw new UserError('max_cost cannot be held to, because a model has no known price: give one under prices');
    return Math.floor(
      Math.min(
        (budget.tokens - tokens) / this.#dearest.tokens,
        cost === null ? Infinity : (budget.dollars - cost) / this.#dearest.dollars,
      ),
    );
  }

  /** Why there is no room. */
  lacking(): string {
    const { tokens, dollars: most } = this.budget;
    const isTokens = tokens - this.totals.tokens < this.#dearest.tokens;
    return `${isTokens ? `the budget of ${tokens} tokens` : `the max_cost of ${dollars(most)}`} ran out`;
  }

  #count(key: string, sample: Sample): void {
    const { tokens, cost, reused, trials } = this.totals;
    this.samples.set(key, sample);
    this.totals = {
      tokens: tokens + sample.tokens,
      cost: cost === null || sample.cost === null ? null : cost + sample.cost,
      reused: addReused(reused, sample.reused),
      trials: trials + Number(sample.outcome !== null),
    };
    if (!sample.isBatch) this.expect({ tokens: sample.tokens, dollars: sample.cost ?? 0 });
  }
}
