import { retrying } from '../../adapters/upstream/retry.js';
import { isOutage, endsTheJob } from '../../core/fault/lasting.js';
import type { Failure } from '../../core/fault/fault.js';

const MOST_TRIES = 5;
const FIRST_WAIT_MS = 500;
const LONGEST_OUTAGE_WAIT_MS = 2000;
const LONGEST_WAIT_MS = 120_000;
// A failure after a longer silence is a new outage.
const OUTAGE_REMEMBERED_MS = 60_000;

export interface Tried {
  /** What spoilt the try, if anything did. */
  failures: readonly Failure[];
  /** Its result stands in spite of them. */
  isFinal?: boolean;
}

/** Tries a conversation again while it fails for a cause that may pass. */
export class BackOff {
  /** The provider's failures since the last conversation that met none. */
  #outage: { since: number; last: number } | undefined;

  /** `outageMs` is how long an outage is waited out. All conversations share that time, so they do not each wait anew. */
  constructor(private readonly outageMs: number) {}

  /** Resolves to every try, the last one first. */
  run<T extends Tried>(work: () => Promise<T>, signal: AbortSignal): Promise<[T, ...T[]]> {
    let failingSince = Infinity;
    const waitAfter = ({ failures, isFinal }: T, tries: number): number | undefined => {
      failingSince = Math.min(failingSince, this.#noteOutage(failures));
      return isFinal ? undefined : this.#waitAfter(failures, tries, failingSince);
    };
    return retrying(work, waitAfter, signal);
  }

  /** Gives the time at which the outage began, or Infinity if the try met none. */
  #noteOutage(failures: readonly Failure[]): number {
    const now = performance.now();
    const goesOn = this.#outage && now - this.#outage.last <= OUTAGE_REMEMBERED_MS ? this.#outage : undefined;
    this.#outage = failures.some(({ fault }) => isOutage(fault))
      ? { since: goesOn?.since ?? now, last: now }
      : undefined;
    return this.#outage?.since ?? Infinity;
  }

  #waitAfter(failures: readonly Failure[], tries: number, failingSince: number): number | undefined {
    if (failures.some(({ fault }) => endsTheJob(fault))) return undefined;
    const passing = failures.find((each) => each.rateLimited || each.transient || isOutage(each.fault));
    if (!passing || (passing.retryAfterMs ?? 0) > LONGEST_WAIT_MS) return undefined;
    const doubled = FIRST_WAIT_MS * 2 ** (tries - 1);
    if (!isOutage(passing.fault)) return tries < MOST_TRIES ? (passing.retryAfterMs ?? doubled) : undefined;
    if (performance.now() - failingSince >= this.outageMs) return undefined;
    return Math.max(passing.retryAfterMs ?? 0, Math.min(doubled, LONGEST_OUTAGE_WAIT_MS));
  }
}
