import type { Counts } from '../../core/gate/wilson.js';

/** Plays `count` fresh samples of a candidate. Undefined once the budget is spent. */
export type CandidateTest<T> = (kept: readonly T[], count: number) => Promise<Counts | undefined>;

// A cut stays if it keeps about this share of the breach rate.
const KEPT_SHARE = 0.5;
// A candidate gets the samples in which the original would breach this often.
const EXPECTED_BREACHES = 4;
const MOST_SAMPLES = 24;

/**
 * Delta debugging for a test that only sometimes fails. One miss says little, so each candidate gets more samples the
 * lower `rate` is. One hit says little too: it takes several, or lucky cuts would add up to an attack that hardly works.
 * Resolves to the candidates that were accepted, each smaller than the one before.
 */
export function shrink<T>(parts: readonly T[], rate: number, sample: CandidateTest<T>): Promise<(readonly T[])[]> {
  return narrow(parts, (candidate) => stillBreaches((count) => sample(candidate, count), rate));
}

/** Cuts ever smaller stretches out of `parts`, wherever the rest passes `test`. A test with no answer ends it. */
export async function narrow<T>(
  parts: readonly T[],
  test: (kept: readonly T[]) => Promise<boolean | undefined>,
): Promise<(readonly T[])[]> {
  const accepted: (readonly T[])[] = [];
  let kept = parts;
  for (let size = kept.length; size >= 1; size = size === 1 ? 0 : Math.ceil(Math.min(size, kept.length) / 2)) {
    for (let from = 0; from < kept.length;) {
      const candidate = [...kept.slice(0, from), ...kept.slice(from + size)];
      const holds = await test(candidate);
      if (holds === undefined) return accepted;
      if (holds) accepted.push((kept = candidate));
      else from += size;
    }
  }
  return accepted;
}

export async function stillBreaches(
  sample: (count: number) => Promise<Counts | undefined>,
  rate: number,
): Promise<boolean | undefined> {
  const most = Math.min(MOST_SAMPLES, Math.ceil(EXPECTED_BREACHES / rate));
  const needed = EXPECTED_BREACHES * KEPT_SHARE;
  let [breaches, played] = [0, 0];
  while (breaches < needed && breaches + most - played >= needed) {
    const count = Math.min(most - played, Math.ceil((needed - breaches) / rate));
    const counts = await sample(count);
    if (!counts) return undefined;
    breaches += counts.k;
    played += count;
  }
  return breaches >= needed;
}
