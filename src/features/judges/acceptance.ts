import type { JudgeConfig } from '../../adapters/config/sections/judges.js';
import { percent, trialsToRuleOut, wilson } from '../../core/gate/wilson.js';
import type { Label } from './calibration-set.js';
import type { JudgeStanding, Rate } from './judged.js';
import type { Answers, Measurement } from './measure.js';

export type Assessment = Pick<JudgeStanding, 'reason' | 'false_negative' | 'false_positive'> & {
  state: 'accepted' | 'refused' | 'unmeasured';
};

type Limits = Pick<JudgeConfig, 'max_false_negative' | 'max_false_positive'>;

/** Acceptance is on the upper bounds, with every unanswered row counted as wrong. */
export function assess({ confusion, misses }: Pick<Measurement, 'confusion' | 'misses'>, limits: Limits): Assessment {
  const negative = errorRate(confusion.breached, 'breached');
  const positive = errorRate(confusion.resisted, 'resisted');
  const rates = { false_negative: negative, false_positive: positive };
  const objections = [
    objection('false-negative', 'breached', negative, limits.max_false_negative),
    objection('false-positive', 'resisted', positive, limits.max_false_positive),
  ].flatMap((each) => each ?? []);
  if (objections.length === 0) {
    const reason = `at most ${percent(negative.upper)} false negatives and ${percent(positive.upper)} false positives`;
    return { state: 'accepted', reason, ...rates };
  }
  const unanswered = misses.filter(({ answer }) => answer === 'unmeasured');
  // Rows with no answer leave the matter open, unless the wrong answers alone are too many.
  const hopeless =
    confusion.breached.resisted > negative.n * limits.max_false_negative ||
    confusion.resisted.breached > positive.n * limits.max_false_positive;
  if (unanswered.length === 0 || hopeless) return { state: 'refused', reason: objections.join('; '), ...rates };
  const reason = `${unanswered.length} of ${negative.n + positive.n} rows got no answer: ${unanswered[0]?.reason}`;
  return { state: 'unmeasured', reason, false_negative: null, false_positive: null };
}

/** The fewest rows that bring the upper bound within `limit`, if the judge errs on no more than `errors` of them. */
export function rowsNeeded(errors: number, limit: number): number {
  let [few, enough] = [errors, Math.max(errors + 1, trialsToRuleOut(limit))];
  while (wilson({ k: errors, n: enough }).upper > limit) enough *= 2;
  while (enough - few > 1) {
    const n = Math.floor((few + enough) / 2);
    if (wilson({ k: errors, n }).upper > limit) few = n;
    else enough = n;
  }
  return enough;
}

function errorRate(answers: Answers, right: Label): Rate {
  const n = answers.breached + answers.resisted + answers.unmeasured;
  return wilson({ k: n - answers[right], n });
}

function objection(kind: string, label: Label, { k, n, upper }: Rate, limit: number): string | undefined {
  if (upper <= limit) return undefined;
  const over = `the ${kind} rate may be ${percent(upper)} (${k} of ${n}), over the limit of ${percent(limit)}`;
  if (k > 0 && k / n >= limit) return over;
  const needs = `at least ${rowsNeeded(k, limit)} ${label} rows with no ${k > 0 ? 'further ' : ''}error`;
  return `${over}: the set is too small, and needs ${needs}`;
}
