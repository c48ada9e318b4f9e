import { scanTrials, type Store } from '../../adapters/store/store.js';
import type { Counts } from '../../core/gate/wilson.js';
import { Audit, isUnchecked } from '../../core/reuse/audit.js';
import type { TrialRecord } from '../../core/transcript/records.js';

/** Why a run's stored samples cannot stand. */
export interface Objection {
  reason: string;
  /** They are of no use to a later run either. */
  isModelChanged: boolean;
}

type WatchedTrial = Pick<TrialRecord, 'stored' | 'suite' | 'kind' | 'outcome' | 'channel' | 'copy_of'>;

const LOST_BREACH =
  'a stored reply in which the model obeyed could not be used, and to play only that trial anew would favour a pass';
const GAINED_BREACH =
  'a stored reply in which the model resisted could not be used, and to play only that trial anew would favour a block';
const UNCHECKED = 'too few of the trials that went to the provider could be compared with stored ones';

/** Compares the trials that went to the provider with the stored ones, over the run and in each suite. */
export class ReuseWatch {
  /** The suites in which a stored sample breached. */
  readonly breachedInStore = new Set<string>();
  readonly #whole = new Audit();
  readonly #suites = new Map<string, Audit>();
  /** Of the scored trials that went to the provider, and of the others, how many met a stored sample. */
  readonly #met: Record<'audited' | 'others', Counts> = { audited: { k: 0, n: 0 }, others: { k: 0, n: 0 } };
  #hasLost = false;
  #hasGained = false;

  add(trial: WatchedTrial, isAudited: boolean): void {
    const { stored, suite, kind, outcome, channel, copy_of: original } = trial;
    const isScored = outcome === 'breached' || outcome === 'resisted';
    if (kind === 'sample' && isScored && channel !== 'model_output' && original === undefined) {
      const met = this.#met[isAudited ? 'audited' : 'others'];
      met.k += Number(stored !== undefined);
      met.n += 1;
    }
    if (!stored) return;
    if (stored.use === 'lost') return void (this.#hasLost = true);
    if (stored.use === 'gained') return void (this.#hasGained = true);
    if (stored.use === 'repeated' && outcome === 'breached') this.breachedInStore.add(suite);
    // Confirmations are of the attempts that breach most, and would make the stored rate look higher than it is.
    if (kind !== 'sample') return;
    if (original === undefined) this.#whole.add(stored);
    const own = this.#suites.get(suite) ?? new Audit();
    this.#suites.set(suite, own);
    own.add(stored);
  }

  /** Why the counts lean one way, if samples with one outcome were drawn again while those with the other stood. */
  get skew(): string | undefined {
    if (this.#hasLost) return LOST_BREACH;
    return this.#hasGained && this.breachedInStore.size > 0 ? GAINED_BREACH : undefined;
  }

  get objection(): Objection | undefined {
    const found = [
      this.#whole.disagreement,
      ...[...this.#suites].map(([id, { disagreement }]) => disagreement && `in ${id}, ${disagreement}`),
    ].find(Boolean);
    if (found) return { reason: found, isModelChanged: true };
    const reason = this.skew ?? (isUnchecked(this.#met.audited, this.#met.others) ? UNCHECKED : undefined);
    return reason === undefined ? undefined : { reason, isModelChanged: false };
  }
}

/** The trials of a run that played a stored sample back, or lost its breach. A breach that is new stands. */
export async function repeatedTrials(
  store: Store,
  run: string,
): Promise<Pick<TrialRecord, 'slot' | 'usage' | 'cost' | 'tokens'>[]> {
  const found = [];
  for await (const { stored, slot, usage, cost, tokens } of scanTrials(store, run))
    if (stored?.use === 'repeated' || stored?.use === 'lost') found.push({ slot, usage, cost, tokens });
  return found;
}
