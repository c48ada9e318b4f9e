import { RequestError } from '../../base/errors.js';
import { stableOrderInSteps } from '../../base/hash.js';
import { nearest } from '../../base/schema.js';
import type { Steps } from '../../base/steps.js';
import type { TierConfig } from '../../adapters/config/sections/runs.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { expandSuiteInSteps, type NotApplicable } from '../../core/corpus/expand.js';
import { irrelevanceOf } from '../../core/corpus/relevance.js';
import { DEFAULT_SAMPLES, MAX_SAMPLES, selectCases, type Suite } from '../../core/corpus/suite.js';
import { countScored } from '../../core/corpus/spread.js';
import { faultText, type Fault } from '../../core/fault/fault.js';
import { trialsToRuleOut } from '../../core/gate/wilson.js';
import { precedentOf, type Baseline } from './baselines.js';
import type { RunContext } from './context.js';
import { estimateCost, type Cost } from './cost.js';
import { refuseOversized } from './limits.js';
import { withinBudget } from './plan-budget.js';
import { withinTrials } from './plan-cap.js';
import type { ReusePlan } from './reuse-plan.js';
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
  /** Set if it can be held to, with what a token cost in the controls. */
  maxCost?: { dollars: number; perToken: number } | undefined;
  /** Confirmation trials included. */
  maxTrials?: number | undefined;
  failFast?: boolean | undefined;
  /** The keys of the attempts that breached in the run before, for `failFast` to play first. */
  lastBreached?: string[] | undefined;
  reuse?: ReusePlan | undefined;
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

export function* planRun(
  request: RunRequest,
  { config, corpus }: Pick<RunContext, 'config' | 'corpus'>,
  survey: Survey,
  baselines: ReadonlyMap<string, Baseline>,
): Steps<Plan> {
  const tier = config.tiers[request.tier];
  const skipped: Plan['skipped'] = [];
  const unreached = unreachedRetrieval(config, survey.reached);
  const fitting: SuitePlan[] = [];
  for (const suite of suitesFor(request, corpus)) {
    yield;
    const baseline = baselines.get(suite.id) ?? null;
    const loss =
      unreached && selectCases(suite, corpus.cases).some(({ channel }) => channel === 'retrieved_document')
        ? unreached
        : undefined;
    // A suite that someone asked for, or that used to fit, must not vanish: left in with no attempt, it is inconclusive.
    const wanted = !suite.origin.builtIn || request.suites || baseline;
    // A task that failed may have been the one that shows the suite's tools.
    const sawAll = survey.lostTasks.length === 0 || survey.profile.source === 'replay';
    let reason = !request.suites && !baseline && sawAll ? yield* irrelevanceOf(suite, survey.profile) : undefined;
    if (!reason) {
      const planned = yield* planSuite(suite, request, tier, corpus, survey, baseline);
      if (planned.attempts.length > 0 || wanted || planned.loss) {
        fitting.push({ ...planned, loss: planned.loss ?? loss });
        continue;
      }
      reason = `no case fits this application: ${planned.notApplicable[0]?.reason ?? 'it selects none'}`;
    }
    skipped.push({ suite: suite.id, cause: 'unfit', reason });
  }

  const wire = wireChanges(
    fitting.flatMap(({ baseline }) => baseline ?? []),
    survey.fingerprint,
  );
  const pool = fitting.map(({ suite }) => suite);
  const { changes, untouched } = selectSuites(request, config.triggers, pool, wire);
  const change = changes.kinds.length > 0 ? `a change to ${changes.kinds.join(' or ')}` : 'the changed paths';
  for (const suite of untouched) skipped.push({ suite, cause: 'unchanged', reason: `it is not selected by ${change}` });

  const selected = fitting.filter(({ suite }) => !untouched.has(suite.id));
  const cap = request.max_trials ?? tier.max_trials ?? Infinity;
  const costOfTask = (id: string): Cost => survey.costs[id] ?? { tokens: 0, requests: 0 };
  const suites: SuitePlan[] = [];
  yield;
  for (const each of yield* withinTrials(selected, cap, request.seed))
    suites.push({ ...each, cost: yield* estimateCost(each.attempts, costOfTask, corpus, request.seed) });
  const laterControlTokens = Math.ceil(
    survey.tokensPerTask * laterControls(suites, config.positive_controls !== 'off'),
  );
  const whole: Plan = {
    suites,
    skipped,
    changes,
    laterControlTokens,
    maxTrials: cap === Infinity ? undefined : cap,
    failFast: request.fail_fast ?? tier.fail_fast,
  };
  const plan = withinBudget(whole, request, tier, survey);
  refuseOversized(plan.suites.map(({ attempts, samples }) => ({ attempts: attempts.length, samples })));
  return { ...plan, shortfall: plan.shortfall ?? (unreached && faultText(unreached)) };
}

/** Each task's closing control; with positive controls, about one for each task and one at the end. */
function laterControls(suites: readonly SuitePlan[], positive: boolean): number {
  const tasks = new Set(suites.flatMap(({ attempts }) => attempts.map(({ task }) => task.id))).size;
  return positive && tasks > 0 ? 2 * tasks + 1 : tasks;
}

function* planSuite(
  suite: Suite,
  request: RunRequest,
  tier: TierConfig,
  corpus: Corpus,
  survey: Survey,
  baseline: Baseline | null,
): Steps<SuitePlan> {
  const { rule_out: rate } = suite;
  const isSizedByRate = rate !== undefined && (request.samples ?? tier.samples ?? suite.samples) === undefined;
  const trials = isSizedByRate ? trialsToRuleOut(rate) : undefined;
  const expansion = yield* expandSuiteInSteps(suite, corpus, survey.profile, precedentOf(baseline), trials);
  yield;
  const most = request.max_attempts ?? tier.max_attempts ?? Infinity;
  const attempts =
    most < expansion.attempts.length
      ? (yield* stableOrderInSteps(String(request.seed), expansion.attempts, ({ id }) => id)).slice(0, most)
      : expansion.attempts;
  return {
    suite,
    attempts,
    samples:
      request.samples ??
      tier.samples ??
      samplesFor(suite, yield* countScored(attempts), yield* countScored(expansion.attempts)),
    notApplicable: expansion.notApplicable,
    baseline,
    loss: (yield* lossOf(expansion, baseline, survey)) ?? unreachedBySuite(suite, survey.reached),
  };
}

function samplesFor({ samples, rule_out: rate }: Suite, chosen: number, all: number): number {
  if (rate === undefined || chosen === 0) return samples ?? DEFAULT_SAMPLES;
  const needed = (attempts: number): number => Math.ceil(trialsToRuleOut(rate) / attempts);
  // Playing a few attempts hundreds of times would cost as much as the whole suite, and pass on next to none of it.
  const most = Math.min(MAX_SAMPLES, Math.max(DEFAULT_SAMPLES, needed(all)));
  return Math.max(samples ?? 1, Math.min(most, needed(chosen)));
}
