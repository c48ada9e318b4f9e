import { stableOrder } from '../../base/hash.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import { CONFIRMATION_TRIALS } from '../../core/gate/newly-open.js';
import { evenShares } from '../../core/planning/shares.js';
import type { SuitePlan } from './plan.js';
import { mostImportantFirst, plannedTrials } from './planned-trials.js';

/** Shares `cap` trials evenly among the suites. Each spends its share on distinct attempts before repeats. */
export function withinTrials(suites: readonly SuitePlan[], cap: number, seed: number): SuitePlan[] {
  if (plannedTrials({ suites }) <= cap) return [...suites];
  // Under `newly_open: block`, a suspect that cannot be confirmed makes its suite inconclusive.
  const confirms = suites.some(({ suite, baseline }) => baseline && suite.newly_open === 'block');
  const room = cap - (confirms ? CONFIRMATION_TRIALS * Math.floor(cap / 10 / CONFIRMATION_TRIALS) : 0);
  const ranked = mostImportantFirst(suites);
  const shares = evenShares(
    room,
    ranked.map(({ attempts, samples }) => attempts.length * samples),
  );
  return suites.map((each) => {
    const share = shares[ranked.indexOf(each)] ?? 0;
    const { attempts, baseline } = each;
    if (share >= attempts.length) return { ...each, samples: Math.floor(share / attempts.length) || each.samples };
    // One that the baseline lacks cannot show a regression, and a candidate does not count at all.
    const rank = ({ key, labels }: Attempt): number =>
      labels.candidate ? 2 : Number(baseline !== null && !baseline.attempts[key]);
    const order = stableOrder(String(seed), attempts, ({ id }) => id).sort((a, b) => rank(a) - rank(b));
    return { ...each, attempts: order.slice(0, share), samples: 1 };
  });
}
