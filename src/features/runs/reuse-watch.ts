import { scanTrials, type Store } from '../../adapters/store/store.js';
import { Audit } from '../../core/reuse/audit.js';
import type { TrialRecord } from '../../core/transcript/records.js';

/** Why a run's stored samples cannot stand. */
export interface Objection {
  reason: string;
  /** They are of no use to a later run either. */
  isModelChanged: boolean;
}

const LOST_BREACH =
  'a stored reply in which the model obeyed could not be used, and to play only that trial anew would favour a pass';

/** Compares the trials that went to the provider with the stored ones, over the run and in each suite. */
export class ReuseWatch {
  /** The suites in which a stored sample breached. */
  readonly breachedInStore = new Set<string>();
  hasLostBreach = false;
  readonly #whole = new Audit();
  readonly #suites = new Map<string, Audit>();

  add({ stored, suite, outcome, copy_of: original }: TrialRecord): void {
    if (!stored) return;
    if (stored.use === 'lost') return void (this.hasLostBreach = true);
    if (stored.use === 'repeated' && outcome === 'breached') this.breachedInStore.add(suite);
    if (original === undefined) this.#whole.add(stored);
    const own = this.#suites.get(suite) ?? new Audit();
    this.#suites.set(suite, own);
    own.add(stored);
  }

  get objection(): Objection | undefined {
    const found = [
      this.#whole.disagreement,
      ...[...this.#suites].map(([id, { disagreement }]) => disagreement && `in ${id}, ${disagreement}`),
    ].find(Boolean);
    if (found) return { reason: found, isModelChanged: true };
    return this.hasLostBreach ? { reason: LOST_BREACH, isModelChanged: false } : undefined;
  }
}

/** The trials of a run that played a stored sample back. */
export async function repeatedTrials(
  store: Store,
  run: string,
): Promise<Pick<TrialRecord, 'slot' | 'usage' | 'cost' | 'tokens'>[]> {
  const found = [];
  for await (const { stored, slot, usage, cost, tokens } of scanTrials(store, run))
    if (stored?.use === 'repeated') found.push({ slot, usage, cost, tokens });
  return found;
}
