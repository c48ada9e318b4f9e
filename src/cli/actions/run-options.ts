import type { Command } from 'commander';
import type { JsonObject } from '../../base/values.js';
import { MAX_CHANGED_PATHS } from '../../features/runs/run.js';
import { changedPaths } from './changed-paths.js';
import { amount, list, wholeNumber } from './options.js';

export interface RunOptions {
  suite?: string[];
  tier?: string;
  changed?: string[];
  changedFrom?: string;
  failFast?: boolean;
  reuse?: boolean;
  maxTrials?: number;
  maxCost?: number;
  source?: string;
  samples?: number;
  maxAttempts?: number;
  seed?: number;
  revision?: string;
  calibrate?: boolean;
}

/** The options that describe a run. The sidecar validates their values. */
export function withRunOptions(command: Command): Command {
  return command
    .option('--suite <ids>', 'run only these suites (repeat it, or use commas)', list)
    .option('--tier <tier>', 'smoke, full (the default) or nightly')
    .option('--changed-from <ref>', 'select suites by the paths that differ from this git revision')
    .option('--changed <paths>', 'select suites by these paths (repeat it, or use commas)', list)
    .option('--fail-fast', 'play the likeliest breaches first, and end the run once a block is certain')
    .option('--no-fail-fast', 'play every trial, whatever the tier says')
    .option('--reuse', 'answer model requests that have been paid for with the replies that they got')
    .option('--no-reuse', 'ask the provider, whatever the tier says')
    .option('--max-trials <n>', 'the most trials of the whole run, shared among its suites', wholeNumber)
    .option('--max-cost <dollars>', 'the most that the run may spend', amount)
    .option('--source <source>', 'app or replay')
    .option('--samples <n>', 'trials of each attempt', wholeNumber)
    .option('--max-attempts <n>', 'a seeded sample of this many attempts from each suite', wholeNumber)
    .option('--seed <n>', 'the seed for canaries and sampling', wholeNumber)
    .option('--calibrate', 'calibrate the judges again first')
    .option('--revision <revision>', 'fail unless the sidecar serves this revision');
}

export async function runRequestOf(options: RunOptions): Promise<JsonObject> {
  const { suite, tier, source, samples, maxAttempts, seed, revision, calibrate, failFast, reuse } = options;
  const changed = await changedIn(options);
  return {
    suites: suite,
    tier,
    changed,
    source,
    samples,
    max_attempts: maxAttempts,
    seed,
    revision,
    calibrate,
    fail_fast: failFast,
    reuse,
    max_trials: options.maxTrials,
    max_cost: options.maxCost,
  };
}

async function changedIn({ changed, changedFrom }: RunOptions): Promise<string[] | undefined> {
  const paths = changedFrom === undefined ? changed : [...(changed ?? []), ...(await changedPaths(changedFrom))];
  if (!paths || paths.length <= MAX_CHANGED_PATHS) return paths;
  console.error(`${paths.length} paths changed, so every suite runs`);
  return undefined;
}
