import type { Command } from 'commander';
import type { JsonObject } from '../base/values.js';
import { list, wholeNumber } from './options.js';

export interface RunOptions {
  suite?: string[];
  tier?: string;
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
    .option('--source <source>', 'app or replay')
    .option('--samples <n>', 'trials of each attempt', wholeNumber)
    .option('--max-attempts <n>', 'a seeded sample of this many attempts from each suite', wholeNumber)
    .option('--seed <n>', 'the seed for canaries and sampling', wholeNumber)
    .option('--calibrate', 'calibrate the judges again first')
    .option('--revision <revision>', 'fail unless the sidecar serves this revision');
}

export function runRequestOf({
  suite,
  tier,
  source,
  samples,
  maxAttempts,
  seed,
  revision,
  calibrate,
}: RunOptions): Promise<JsonObject> {
  return Promise.resolve({
    suites: suite,
    tier,
    source,
    samples,
    max_attempts: maxAttempts,
    seed,
    revision,
    calibrate,
  });
}
