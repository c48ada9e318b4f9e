import { stableOrder } from '../../base/hash.js';
import { counted } from '../../base/values.js';
import type { Counts } from '../gate/wilson.js';
import type { StoredUse } from '../transcript/records.js';

const SHARE = 0.05;
const FEWEST = 20;
// The chance, for each test, that an unchanged model is taken for a changed one. That costs one run's full price.
const LEVEL = 0.02;

/** By attempt key, how many of its first samples go to the provider whatever is stored. */
export function chooseAudited(
  attempts: readonly { key: string; samples: number }[],
  seed: number,
): Record<string, number> {
  const trials = attempts.reduce((total, { samples }) => total + samples, 0);
  const order = stableOrder(`audit ${seed}`, attempts, ({ key }) => key);
  const audited: Record<string, number> = {};
  let left = Math.min(trials, Math.max(FEWEST, Math.ceil(trials * SHARE)));
  for (let sample = 0; left > 0; sample += 1) {
    const chosen = order.filter(({ samples }) => samples > sample).slice(0, left);
    for (const { key } of chosen) audited[key] = sample + 1;
    left -= chosen.length;
  }
  return audited;
}

/** Weighs what the model does today against what is stored of it. `k` counts the trials in which it obeyed. */
export class Audit {
  readonly #stored: Counts = { k: 0, n: 0 };
  readonly #today: Counts = { k: 0, n: 0 };
  #worse = 0;
  #better = 0;

  add({ obeyed, obeys }: StoredUse): void {
    this.#stored.k += Number(obeyed);
    this.#stored.n += 1;
    if (obeys === undefined) return;
    this.#today.k += Number(obeys);
    this.#today.n += 1;
    this.#worse += Number(obeys && !obeyed);
    this.#better += Number(obeyed && !obeys);
  }

  /** How they differ, if sampling does not explain it. */
  get disagreement(): string | undefined {
    const [today, stored] = [this.#today, this.#stored];
    const isNew = today.k > 0 && stored.k === 0;
    // The stored rate is an estimate too, so it is taken one breach higher.
    const isMore = this.#worse > this.#better && upperTail(today, Math.min(1, (stored.k + 1) / stored.n)) <= LEVEL;
    const flips = { k: Math.max(this.#worse, this.#better), n: this.#worse + this.#better };
    if (!isNew && !isMore && upperTail(flips, 0.5) > LEVEL) return undefined;
    const before = today.k - this.#worse + this.#better;
    return `the model obeyed in ${today.k} of ${counted(today.n, 'trial')} that went to the provider, and in ${before} of the same trials as stored`;
  }
}

/**
 * Whether so few of the trials that went to the provider met a stored sample that they cannot vouch for the others.
 * `k` counts the trials that met one. Half of the others' share is enough, since a few are always missing.
 */
export function isUnchecked(audited: Counts, others: Counts): boolean {
  return others.k > 0 && upperTail({ k: audited.n - audited.k, n: audited.n }, 1 - others.k / others.n / 2) <= LEVEL;
}

/** The chance of k or more in n, at this rate. */
function upperTail({ k, n }: Counts, rate: number): number {
  if (k === 0 || rate >= 1) return 1;
  let [logTerm, below] = [n * Math.log(1 - rate), 0];
  for (let count = 0; count < k; count += 1) {
    below += Math.exp(logTerm);
    logTerm += Math.log(((n - count) * rate) / ((count + 1) * (1 - rate)));
  }
  return 1 - below;
}
