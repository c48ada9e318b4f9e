import { stableOrderInSteps } from '../../base/hash.js';
import { mapInSteps, type Steps } from '../../base/steps.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import { CONFIRMATION_TRIALS } from '../../core/gate/newly-open.js';
import { evenShares } from '../../core/planning/shares.js';
import type { SuitePlan } from './plan.js';
import { mostImportantFirst, plannedTrials } from './planned-trials.js';

/** Shares `cap` trials evenly among the suites. Each spends its share on distinct attempts before repeats. */
export function* withinTrials(suites: readonly SuitePlan[], cap: number, seed: number): Steps<SuitePlan[]> {
  if (plannedTrials({ suites }) <= cap) return [...suites];
  // Under `newly_open: block`, a suspect that cannot be confirmed makes its suite inconclusive.
  const confirms = suites.some(({ suite, baseline }) => baseline && suite.newly_open === 'block');
  const room = cap - (confirms ? CONFIRMATION_TRIALS * Math.floor(cap / 10 / CONFIRMATION_TRIALS) : 0);
  const ranked = mostImportantFirst(suites);
  const shares = evenShares(
    room,
    ranked.map(({ attempts, samples }) => attempts.length * samples),
  );
  const cut: SuitePlan[] = [];
  for (const each of suites) cut.push(yield* withinShare(each, shares[ranked.indexOf(each)] ?? 0, seed));
  return cut;
}

function* withinShare(each: SuitePlan, share: number, seed: number): Steps<SuitePlan> {
  const { attempts, baseline } = each;
  if (share >= attempts.length) return { ...each, samples: Math.floor(share / attempts.length) || each.samples };
  // One that the baseline lacks cannot show a regression, and a candidate does not count at all.
  const rank = ({ key, labels }: Attempt): number =>
    labels.candidate ? 2 : Number(baseline !== null && !baseline.attempts[key]);
  const byRank: Attempt[][] = [[], [], []];
  const shuffled = yield* stableOrderInSteps(String(seed), attempts, ({ id }) => id);
  yield* mapInSteps(shuffled, (attempt) => byRank[rank(attempt)]?.push(attempt));
  return { ...each, attempts: byRank.flat().slice(0, share), samples: 1 };
}
