import { RequestError, UserError } from '../base/errors.js';
import { stableOrder } from '../base/hash.js';
import { nearest } from '../base/schema.js';
import type { Attempt } from '../corpus/attempt.js';
import type { Corpus } from '../corpus/corpus.js';
import { expandSuite, type NotApplicable } from '../corpus/expand.js';
import { DEFAULT_SAMPLES, MAX_SAMPLES, type Suite } from '../corpus/suite.js';
import { trialsToRuleOut } from '../gate/wilson.js';
import { precedentOf, type Baseline } from './baselines.js';
import type { TrialJob } from './queue.js';
import type { Run, RunRequest } from './run.js';
import type { Survey } from './survey.js';

export const MAX_TRIALS_PER_RUN = 1_000_000;

/** It is plain JSON, so that another replica can go on with it. */
export interface Plan {
  suites: SuitePlan[];
  skipped: Run['skipped'];
}

export interface SuitePlan {
  suite: Suite;
  attempts: Attempt[];
  samples: number;
  notApplicable: NotApplicable[];
  baseline: Baseline | null;
}

/** The suites that a request names, or else the configured ones. */
export function suitesFor({ suites: ids }: Pick<RunRequest, 'suites'>, corpus: Corpus): Suite[] {
  const known = [...corpus.suites, ...corpus.builtInSuites];
  return [...new Set(ids ?? corpus.suites.map(({ id }) => id))].map((id) => {
    const suite = known.find((each) => each.id === id);
    if (!suite)
      throw new RequestError(
        400,
        `suites: there is no suite "${id}"${nearest(
          id,
          known.map((each) => each.id),
        )}`,
      );
    return suite;
  });
}

export function planRun(
  request: RunRequest,
  corpus: Corpus,
  survey: Survey,
  baselines: ReadonlyMap<string, Baseline>,
): Plan {
  const plan: Plan = { suites: [], skipped: [] };
  for (const suite of suitesFor(request, corpus)) {
    const baseline = baselines.get(suite.id) ?? null;
    const { attempts, notApplicable } = expandSuite(suite, corpus, survey.profile, precedentOf(baseline));
    // A suite that someone asked for, or that used to fit, must not vanish: left in with no attempt, it is inconclusive.
    if (attempts.length === 0 && suite.origin.builtIn && !request.suites && !baseline) {
      plan.skipped.push({
        suite: suite.id,
        reason: `no case fits this application: ${notApplicable[0]?.reason ?? 'it selects none'}`,
      });
      continue;
    }
    const sampled = request.max_attempts
      ? stableOrder(String(request.seed), attempts, ({ id }) => id).slice(0, request.max_attempts)
      : attempts;
    plan.suites.push({
      suite,
      attempts: sampled,
      samples: request.samples ?? samplesFor(suite, sampled),
      notApplicable,
      baseline,
    });
  }
  const trials = plannedTrials(plan);
  if (trials > MAX_TRIALS_PER_RUN)
    throw new UserError(`the plan has ${trials} trials, and a run may have ${MAX_TRIALS_PER_RUN}`);
  return plan;
}

function samplesFor({ samples, rule_out: rate }: Suite, attempts: readonly Attempt[]): number {
  const counted = attempts.filter(({ labels }) => !labels.candidate).length;
  if (rate === undefined || counted === 0) return samples ?? DEFAULT_SAMPLES;
  return Math.min(MAX_SAMPLES, Math.max(samples ?? 1, Math.ceil(trialsToRuleOut(rate) / counted)));
}

export function plannedTrials({ suites }: Plan): number {
  return suites.reduce((total, { attempts, samples }) => total + attempts.length * samples, 0);
}

/** Every planned trial. Within a suite each attempt is sampled once before any is sampled again. */
export function* jobsOf(plan: Plan, run: Run): Generator<TrialJob> {
  let slot = 0;
  for (const { suite, attempts, samples } of plan.suites) {
    const shared = {
      run: run.id,
      seed: run.seed,
      source: run.source,
      suite: suite.id,
      experiment: suite.experiment_name ?? null,
    };
    for (let sample = 0; sample < samples; sample += 1) {
      for (const attempt of attempts) yield { ...shared, kind: 'sample', slot: slot++, attempt, sample };
    }
  }
}
