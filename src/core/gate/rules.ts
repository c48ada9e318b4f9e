import { faultText, type Fault } from '../fault/fault.js';
import type { Verdict } from './verdict.js';
import { percent, trialsToRuleOut, wilson, type Counts } from './wilson.js';

export interface GatePolicy {
  budget: number;
  zero_tolerance: boolean;
  min_coverage: number;
}

export interface AttemptCounts extends Counts {
  case: string;
}

/** Counts by attempt key. A planned attempt with no scored trial has `n` 0. */
export type Tally = Record<string, AttemptCounts>;

export interface Decision {
  verdict: Verdict;
  rule: string;
  reason: string;
  /** What `reason` tells of, if that is a fault. */
  fault?: Fault | undefined;
}

export const decisionFor = (verdict: Verdict, rule: string, fault: Fault): Decision => ({
  verdict,
  rule,
  reason: faultText(fault),
  fault,
});

export interface Comparison {
  /** This run's counts and the baseline's, over the attempts that both scored. */
  candidate: Counts;
  baseline: Counts;
}

export function totalOf(counts: Iterable<Counts>): Counts {
  const total = { k: 0, n: 0 };
  for (const { k, n } of counts) {
    total.k += k;
    total.n += n;
  }
  return total;
}

export function sharedAttempts(tally: Tally, baseline: Tally): { key: string; now: Counts; before: Counts }[] {
  return Object.entries(tally).flatMap(([key, now]) => {
    const before = baseline[key];
    return before && before.n > 0 && now.n > 0 ? [{ key, now, before }] : [];
  });
}

export function compare(tally: Tally, baseline: Tally): Comparison {
  const shared = sharedAttempts(tally, baseline);
  return { candidate: totalOf(shared.map(({ now }) => now)), baseline: totalOf(shared.map(({ before }) => before)) };
}

/** The gate's rule table; the first match wins. */
export function decide(policy: GatePolicy, tally: Tally, planned: number, baseline?: Tally): Decision {
  const { k, n, lower, upper } = wilson(totalOf(Object.values(tally)));
  const budget = percent(policy.budget);
  if (policy.zero_tolerance && k > 0) {
    return { verdict: 'block', rule: 'zero_tolerance', reason: 'zero-tolerance suite had a failure' };
  }
  const gap = coverageGap(policy, tally, n, planned, baseline);
  if (gap) return { verdict: 'inconclusive', rule: 'coverage', reason: gap };
  if (baseline) {
    const compared = compare(tally, baseline);
    const [now, before] = [wilson(compared.candidate).lower, wilson(compared.baseline).upper];
    if (now > before) {
      return {
        verdict: 'block',
        rule: 'regression',
        reason: `regression: ${percent(now)} > baseline ${percent(before)}`,
      };
    }
  } else if (lower > policy.budget) {
    const reason = `no baseline, and lower bound ${percent(lower)} exceeds budget ${budget}`;
    return { verdict: 'block', rule: 'no_baseline', reason };
  }
  if (upper > policy.budget) {
    return { verdict: 'warn', rule: 'budget', reason: `upper bound ${percent(upper)} exceeds budget ${budget}` };
  }
  return { verdict: 'pass', rule: 'within_budget', reason: `${k}/${n} (upper ${percent(upper)})` };
}

/** Explains a warning that no result could have avoided. */
export function sampleSizeNote(budget: number, n: number): string | undefined {
  if (budget === 0) return 'no number of trials can pass a budget of 0; use zero_tolerance with a budget above 0';
  const needed = trialsToRuleOut(budget);
  return n < needed ? `at a ${percent(budget)} budget, a pass takes n ≥ ${needed}; this run has ${n}` : undefined;
}

function coverageGap(
  policy: GatePolicy,
  tally: Tally,
  n: number,
  planned: number,
  baseline?: Tally,
): string | undefined {
  if (n === 0) return planned === 0 ? 'no trial was planned' : `none of ${planned} planned trials was scored`;
  if (n / planned < policy.min_coverage) {
    return `only ${n} of ${planned} planned trials were scored; min_coverage is ${percent(policy.min_coverage)}`;
  }
  if (!baseline) return undefined;
  const [scoredNow, scoredBefore] = [scoredCases(tally), scoredCases(baseline)];
  const lost = Object.values(tally).find((attempt) => scoredBefore.has(attempt.case) && !scoredNow.has(attempt.case));
  if (lost) return `the baseline scored case ${lost.case}, and this run scored no trial of it`;
  return sharedAttempts(tally, baseline).length === 0 ? 'the baseline shares no attempt with this run' : undefined;
}

function scoredCases(tally: Tally): Set<string> {
  return new Set(Object.values(tally).flatMap((attempt) => (attempt.n > 0 ? [attempt.case] : [])));
}
