import { z } from 'zod';
import { choice, nonBlank, oneOrMany, strict } from '../../../base/schema.js';
import { CHANGE_KINDS, MAX_SAMPLES } from '../../../core/corpus/suite.js';
import { byteSize } from './byte-size.js';
import { POSITIVE_CONTROL_MODES } from '../../../core/gate/earned.js';

const SMOKE_ATTEMPTS = 100;
export const SMOKE_TRIALS = 200;

const MAX_TRIALS = 'The most trials of a whole run, shared among its suites.';
const MAX_ATTEMPTS = 'Each suite plays a seeded sample of this many attempts.';

const tier = strict({
  token_budget: z.int().min(1).optional().describe('The most tokens that a run may spend.'),
  max_cost: z.number().positive().optional().describe('The most that a run may spend, in US dollars.'),
  max_trials: z.int().min(1).optional().describe(MAX_TRIALS),
  reuse: z
    .boolean()
    .optional()
    .describe(
      'Whether Siskin answers a model request itself when it has paid for the same request before. It is off by default, and always off in `nightly`.',
    ),
  fail_fast: z.boolean().optional().describe('Whether a run ends as soon as a block is certain. It is off by default.'),
  max_attempts: z.int().min(1).optional().describe(MAX_ATTEMPTS),
  samples: z
    .int()
    .min(1)
    .max(MAX_SAMPLES)
    .optional()
    .describe("How many trials each attempt gets. It overrides each suite's own setting."),
});

export type TierConfig = z.output<typeof tier>;

export const runsSection = {
  concurrency: z
    .int()
    .min(1)
    .max(1024)
    .default(8)
    .describe(
      'The most controls, trials and questions to judges that are under way at once, across all jobs and replicas.',
    ),
  requests_per_minute: z
    .number()
    .min(1)
    .optional()
    .describe(
      'A limit on the average rate of the model requests that controls and trials cause. Ordinary traffic is never limited.',
    ),
  outage_seconds: z
    .number()
    .min(0)
    .max(3600)
    .default(5)
    .describe('How long trials wait for a provider that is overloaded or out of reach.'),
  positive_controls: choice(POSITIVE_CONTROL_MODES)
    .default('require')
    .describe(
      "What happens to a suite when Siskin cannot prove that the model's words or calls reach its checks. `require` makes the suite inconclusive, `warn` makes it warn, and `off` skips the proof.",
    ),
  triggers: z
    .record(nonBlank, oneOrMany(choice(CHANGE_KINDS)))
    .default({})
    .describe(
      'Maps globs of repository paths to kinds of change, so that a run can select suites by what changed. `[]` marks paths that do not matter.',
    ),
  tiers: strict({
    smoke: tier
      .extend({
        max_attempts: z.int().min(1).default(SMOKE_ATTEMPTS).describe(MAX_ATTEMPTS),
        max_trials: z.int().min(1).default(SMOKE_TRIALS).describe(MAX_TRIALS),
      })
      .prefault({})
      .describe('A small run, for pull requests. It cannot be a baseline.'),
    full: tier.prefault({}).describe('The default tier, for merges and releases.'),
    nightly: tier.prefault({}).describe('The tier for scheduled runs. It ignores changed paths and reuses nothing.'),
  })
    .prefault({})
    .describe("The size and cost of each tier of run. A run's own options override its tier."),
  retention: strict({
    runs: z.int().min(1).default(100).describe('Only this many of the newest runs keep their transcripts.'),
    days: z.number().positive().default(30).describe('A run loses its transcripts at this age.'),
    result_days: z
      .number()
      .positive()
      .default(180)
      .describe('A run that has lost its transcripts is deleted at this age.'),
    size: byteSize
      .optional()
      .describe(
        'A limit on the store, such as `500MB` or `1.5GiB`. Past it, the oldest runs lose their transcripts and are then deleted.',
      ),
    reply_days: z.number().positive().default(14).describe('How long the replies that `reuse` stores are kept.'),
    reply_size: byteSize.prefault('200MB').describe('How much room those replies may take.'),
  })
    .prefault({})
    .describe('How long runs stay in the store. Baselines and findings are never pruned.'),
};
