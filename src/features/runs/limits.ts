import { RequestError } from '../../base/errors.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { combinationsOf, MAX_ATTEMPTS_PER_RUN } from '../../core/corpus/size.js';
import { DEFAULT_SAMPLES, selectCases, type Suite } from '../../core/corpus/suite.js';
import type { RunContext } from './context.js';
import type { RunRequest } from './run.js';

export const MAX_QUEUED_RUNS = 32;
export const MAX_TRIALS_PER_RUN = 1_000_000;

interface SuiteSize {
  attempts: number;
  samples: number;
}

export function refuseOversized(sizes: readonly SuiteSize[]): void {
  const total = (each: (size: SuiteSize) => number): number => sizes.reduce((sum, size) => sum + each(size), 0);
  const limits = [
    ['max_attempts', 'attempts', total(({ attempts }) => attempts), MAX_ATTEMPTS_PER_RUN],
    ['samples', 'trials', total(({ attempts, samples }) => attempts * samples), MAX_TRIALS_PER_RUN],
  ] as const;
  for (const [field, unit, count, most] of limits) {
    if (count > most)
      throw new RequestError('invalid', `${field}: this is at least ${count} ${unit}, and a run may have ${most}`);
  }
}

/** Refuses, before any control runs, a request that is too large whatever the controls would show. */
export function refuseSurelyOversized(
  request: RunRequest,
  suites: readonly Suite[],
  { config, corpus }: Pick<RunContext, 'config' | 'corpus'>,
): void {
  const tier = config.tiers[request.tier];
  // Each may leave much out.
  if (request.changed || tier.token_budget || (request.max_cost ?? tier.max_cost)) return;
  if ((request.max_trials ?? tier.max_trials ?? Infinity) <= MAX_ATTEMPTS_PER_RUN) return;
  refuseOversized(
    suites.map((suite) => ({
      attempts: Math.min(request.max_attempts ?? tier.max_attempts ?? Infinity, fewestAttempts(suite, corpus)),
      samples: request.samples ?? tier.samples ?? suite.samples ?? (suite.rule_out ? 1 : DEFAULT_SAMPLES),
    })),
  );
}

/** Counts only what runs against every application: a user's own cases that need no tool, in one turn. */
function fewestAttempts(suite: Suite, { cases, frames }: Corpus): number {
  const chains = suite.chains.filter(({ multiTurn }) => !multiTurn).length;
  return selectCases(suite, cases)
    .filter(({ origin, bind, decoy, channel }) => !origin.builtIn && !bind && !decoy && channel !== 'model_output')
    .reduce((total, each) => total + combinationsOf(each, frames) * chains, 0);
}
