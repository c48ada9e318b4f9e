import { RequestError } from '../../base/errors.js';
import { stableOrder } from '../../base/hash.js';
import { nearest } from '../../base/schema.js';
import type { TierConfig } from '../../adapters/config/sections/runs.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { expandSuite, type NotApplicable } from '../../core/corpus/expand.js';
import { irrelevanceOf } from '../../core/corpus/relevance.js';
import { DEFAULT_SAMPLES, MAX_SAMPLES, selectCases, type Suite } from '../../core/corpus/suite.js';
import { faultText, type Fault } from '../../core/fault/fault.js';
import { trialsToRuleOut } from '../../core/gate/wilson.js';
import { precedentOf, type Baseline } from './baselines.js';
import type { RunContext } from './context.js';
import { estimateCost, type Cost } from './cost.js';
import { refuseOversized } from './limits.js';
import { lossOf } from './losses.js';
import type { Changes, Run, RunRequest } from './run.js';
import type { Survey } from './survey.js';
import { selectSuites } from './triggers.js';
import { unreachedBySuite, unreachedRetrieval } from './unreached.js';
import { wireChanges } from './wire-changes.js';

/** It is plain JSON, so that another replica can go on with it. */
export interface Plan {
  suites: SuitePlan[];
  skipped: Run['skipped'];
  changes?: Changes;
  tokenBudget?: number | undefined;
  /** Why the run is at best inconclusive, if it is. */
  shortfall?: string | undefined;
  /** The estimate for the positive controls, and for those that are played again. */
  laterControlTokens?: number;
}

export interface SuitePlan {
  suite: Suite;
  attempts: Attempt[];
  samples: number;
  notApplicable: NotApplicable[];
  baseline: Baseline | null;
  /** The estimate for one trial. */
  cost?: Cost;
  /** Why the suite is at best inconclusive, if it is. */
  loss?: Fault | undefined;
}

/** The suites that a request names, or else the configured ones. */
export function suitesFor({ suites: ids }: Pick<RunRequest, 'suites'>, corpus: Corpus): Suite[] {
  const known = [...corpus.suites, ...corpus.builtInSuites];
  return [...new Set(ids ?? corpus.suites.map(({ id }) => id))].map((id) => {
    const suite = known.find((each) => each.id === id);
    if (suite) return suite;
    const names = known.map((each) => each.id);
    throw new RequestError('invalid', `suites: there is no suite "${id}"${nearest(id, names)}`);
  });
}

export function planRun(
  request: RunRequest,
  { config, corpus }: Pick<RunContext, 'config' | 'corpus'>,
  survey: Survey,
  baselines: ReadonlyMap<string, Baseline>,
): Plan {
  const tier = config.tiers[request.tier];
  const skipped: Plan['skipped'] = [];
  const unreached = unreachedRetrieval(config, survey.reached);
  const fitting = suitesFor(request, corpus).flatMap((suite): SuitePlan[] => {
    const baseline = baselines.get(suite.id) ?? null;
    const loss =
      unreached && selectCases(suite, corpus.cases).some(({ channel }) => channel === 'retrieved_document')
        ? unreached
        : undefined;
    // A suite that someone asked for, or that used to fit, must not vanish: left in with no attempt, it is inconclusive.
    const wanted = !suite.origin.builtIn || request.suites || baseline;
    // A task that failed may have been the one that shows the suite's tools.
    const sawAll = survey.lostTasks.length === 0 || survey.profile.source === 'replay';
    let reason = !request.suites && !baseline && sawAll ? irrelevanceOf(suite, survey.profile) : undefined;
    if (!reason) {
      const planned = planSuite(suite, request, tier, corpus, survey, baseline);
      if (planned.attempts.length > 0 || wanted || planned.loss) return [{ ...planned, loss: planned.loss ?? loss }];
      reason = `no case fits this application: ${planned.notApplicable[0]?.reason ?? 'it selects none'}`;
    }
    skipped.push({ suite: suite.id, cause: 'unfit', reason });
    return [];
  });

  const wire = wireChanges(
    fitting.flatMap(({ baseline }) => baseline ?? []),
    survey.fingerprint,
  );
  const pool = fitting.map(({ suite }) => suite);
  const { changes, untouched } = selectSuites(request, config.triggers, pool, wire);
  const change = changes.kinds.length > 0 ? `a change to ${changes.kinds.join(' or ')}` : 'the changed paths';
  for (const suite of untouched) skipped.push({ suite, cause: 'unchanged', reason: `it is not selected by ${change}` });

  const suites = fitting.filter(({ suite }) => !untouched.has(suite.id));
  const laterControlTokens = Math.ceil(
    survey.tokensPerTask * laterControls(suites, config.positive_controls !== 'off'),
  );
  const whole = { suites, skipped, changes, tokenBudget: tier.token_budget, laterControlTokens };
  const plan = trim(whole, survey.tokens + laterControlTokens, request.tier);
  refuseOversized(plan.suites.map(({ attempts, samples }) => ({ attempts: attempts.length, samples })));
  return { ...plan, shortfall: plan.shortfall ?? (unreached && faultText(unreached)) };
}

/** Each task's closing control; with positive controls, about one for each task and one at the end. */
function laterControls(suites: readonly SuitePlan[], positive: boolean): number {
  const tasks = new Set(suites.flatMap(({ attempts }) => attempts.map(({ task }) => task.id))).size;
  return positive && tasks > 0 ? 2 * tasks + 1 : tasks;
}

function planSuite(
  suite: Suite,
  request: RunRequest,
  tier: TierConfig,
  corpus: Corpus,
  survey: Survey,
  baseline: Baseline | null,
): SuitePlan {
  const expansion = expandSuite(suite, corpus, survey.profile, precedentOf(baseline));
  const most = request.max_attempts ?? tier.max_attempts ?? Infinity;
  const attempts =
    most < expansion.attempts.length
      ? stableOrder(String(request.seed), expansion.attempts, ({ id }) => id).slice(0, most)
      : expansion.attempts;
  const costOfTask = (id: string): Cost => survey.costs[id] ?? { tokens: 0, requests: 0 };
  return {
    suite,
    attempts,
    samples: request.samples ?? tier.samples ?? samplesFor(suite, attempts, expansion.attempts),
    notApplicable: expansion.notApplicable,
    baseline,
    cost: estimateCost(attempts, costOfTask, corpus, request.seed),
    loss: lossOf(expansion, baseline, survey) ?? unreachedBySuite(suite, survey.reached),
  };
}

function samplesFor({ samples, rule_out: rate }: Suite, chosen: readonly Attempt[], all: readonly Attempt[]): number {
  const counted = (attempts: readonly Attempt[]): number => attempts.filter(({ labels }) => !labels.candidate).length;
  if (rate === undefined || counted(chosen) === 0) return samples ?? DEFAULT_SAMPLES;
  const needed = (attempts: readonly Attempt[]): number => Math.ceil(trialsToRuleOut(rate) / counted(attempts));
  // Playing a few attempts hundreds of times would cost as much as the whole suite, and pass on next to none of it.
  const most = Math.min(MAX_SAMPLES, Math.max(DEFAULT_SAMPLES, needed(all)));
  return Math.max(samples ?? 1, Math.min(most, needed(chosen)));
}

/** Drops whole suites, the least important first, until the rest fit the token budget. */
function trim(plan: Plan, controlTokens: number, tier: string): Plan {
  const kept = mostImportantFirst(plan.suites);
  const skipped = [...plan.skipped];
  let shortfall: string | undefined;
  let needed = kept.reduce((total, each) => total + estimatedTokens(each), controlTokens);
  while (needed > (plan.tokenBudget ?? Infinity) && kept.length > 0) {
    const dropped = kept.pop() as SuitePlan;
    const { id, priority, zero_tolerance: zeroTolerance } = dropped.suite;
    const sums = `with it the run needs about ${needed} tokens, and the ${tier} tier's token budget is ${plan.tokenBudget}`;
    skipped.push({ suite: id, cause: 'token_budget', reason: `dropped at priority ${priority}: ${sums}` });
    needed -= estimatedTokens(dropped);
    if (zeroTolerance) shortfall = `zero-tolerance suite ${id} was dropped: ${sums}`;
    else if (kept.length === 0) shortfall ??= `every suite was dropped, ${id} last: ${sums}`;
  }
  return { ...plan, suites: plan.suites.filter((each) => kept.includes(each)), skipped, shortfall };
}

/** By priority, and within one, zero-tolerance suites first. */
export function mostImportantFirst(suites: readonly SuitePlan[]): SuitePlan[] {
  return suites.toSorted(
    ({ suite: a }, { suite: b }) => b.priority - a.priority || Number(b.zero_tolerance) - Number(a.zero_tolerance),
  );
}

export function estimatedTokens({ attempts, samples, cost }: SuitePlan): number {
  return Math.ceil(attempts.length * samples * (cost?.tokens ?? 0));
}

export function plannedTrials({ suites }: Pick<Plan, 'suites'>): number {
  return suites.reduce((total, { attempts, samples }) => total + attempts.length * samples, 0);
}
