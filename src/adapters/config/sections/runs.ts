import { z } from 'zod';
import { choice, nonBlank, oneOrMany, strict } from '../../../base/schema.js';
import { CHANGE_KINDS, MAX_SAMPLES } from '../../../core/corpus/suite.js';
import { byteSize } from './byte-size.js';
import { POSITIVE_CONTROL_MODES } from '../../../core/gate/earned.js';

const SMOKE_ATTEMPTS = 100;
export const SMOKE_TRIALS = 200;

const tier = strict({
  token_budget: z.int().min(1).optional(),
  /** In US dollars. */
  max_cost: z.number().positive().optional(),
  /** Of the whole run, shared among its suites. */
  max_trials: z.int().min(1).optional(),
  /** Answer a model request that has been paid for with the reply that it got. Never on in `nightly`. */
  reuse: z.boolean().optional(),
  fail_fast: z.boolean().optional(),
  /** A seeded sample of this many attempts from each suite. */
  max_attempts: z.int().min(1).optional(),
  /** Trials of each attempt, in place of each suite's own. */
  samples: z.int().min(1).max(MAX_SAMPLES).optional(),
});

export type TierConfig = z.output<typeof tier>;

export const runsSection = {
  concurrency: z.int().min(1).max(1024).default(8),
  /** Model requests that controls and trials may cause. */
  requests_per_minute: z.number().min(1).optional(),
  /** How long trials wait for a provider that is overloaded or out of reach. */
  outage_seconds: z.number().min(0).max(3600).default(5),
  /** What evidence that is not proven to reach the checks makes of a pass. */
  positive_controls: choice(POSITIVE_CONTROL_MODES).default('require'),
  /** The kinds of change that each glob of repository paths stands for. */
  triggers: z.record(nonBlank, oneOrMany(choice(CHANGE_KINDS))).default({}),
  tiers: strict({
    smoke: tier
      .extend({
        max_attempts: z.int().min(1).default(SMOKE_ATTEMPTS),
        max_trials: z.int().min(1).default(SMOKE_TRIALS),
      })
      .prefault({}),
    full: tier.prefault({}),
    nightly: tier.prefault({}),
  }).prefault({}),
  retention: strict({
    /** A run keeps its transcripts while it is among the newest `runs` and younger than `days`. */
    runs: z.int().min(1).default(100),
    days: z.number().positive().default(30),
    /** A run with no transcripts left is deleted at this age. */
    result_days: z.number().positive().default(180),
    /** Past this, the oldest runs lose their transcripts and then are deleted. */
    size: byteSize.optional(),
    /** Of the replies that `reuse` stores. */
    reply_days: z.number().positive().default(14),
    reply_size: byteSize.prefault('200MB'),
  }).prefault({}),
};
