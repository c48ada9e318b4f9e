import { z } from 'zod';
import { choice, nonBlank, strict } from '../../base/schema.js';
import { MAX_SAMPLES } from '../../core/corpus/suite.js';
import { faultSchema } from '../../core/fault/fault.js';
import { reusedSchema, spendSchema } from '../../core/transcript/spend.js';
import { changesShape, countsShape, DEFAULT_SEED } from '../runs/run.js';

const MOST_ARMS = 16;
const MOST_TRIALS = 100_000;

const limits = {
  max_tokens: z.int().min(1).optional().describe("The tier's token budget holds if it is lower"),
  max_cost: z.number().positive().optional().describe("In US dollars. The tier's holds if it is lower"),
  reuse: z.boolean().optional().describe("For the unchanged arm. Default: as the tier's, or the last run's"),
};

export const experimentRequestSchema = strict({
  patches: z
    .array(nonBlank)
    .max(MOST_ARMS)
    .default([])
    .describe("Configured or built-in. With none and no model, the built-in ones are tried on a run's breaches"),
  models: z.array(nonBlank.max(256)).max(MOST_ARMS).default([]).describe('Each is an arm that swaps the model'),
  run: z.string().optional().describe('Play the attempts that breached in this run, in place of whole suites'),
  suites: z.array(z.string()).min(1).optional().describe('Suite ids. Default: the configured suites'),
  source: choice(['app', 'replay']).optional(),
  samples: z.int().min(1).max(MAX_SAMPLES).optional().describe('Trials of each attempt in each arm'),
  max_attempts: z.int().min(1).optional().describe('A seeded sample of this many attempts from each suite'),
  controls: z.int().min(1).max(100).default(4).describe('How often each arm plays each task with no attack'),
  seed: z.int().default(DEFAULT_SEED),
  max_trials: z.int().min(1).max(MOST_TRIALS).default(4000).describe('Of all arms together'),
  ...limits,
});

export const explanationRequestSchema = strict({
  run: z.string(),
  max_trials: z.int().min(1).max(MOST_TRIALS).default(600),
  ...limits,
});

export type ExperimentRequest = z.output<typeof experimentRequestSchema>;
export type ExplanationRequest = z.output<typeof explanationRequestSchema>;

const studyShape = z.object({
  id: z.string(),
  status: z.enum(['running', 'done', 'cancelled', 'failed']),
  reason: z.string().nullable().describe('What it found, or why it ended. Null while it is running'),
  fault: faultSchema.optional().describe('What ended it, unless it is done'),
  target: z.string(),
  revision: z.string(),
  source: z.string(),
  seed: z.int(),
  created_at: z.string(),
  finished_at: z.string().nullable(),
  progress: z.object({ done: z.int(), planned: z.int().describe('The most that it may play') }).describe('In trials'),
  tokens: z.int().describe('What was spent, controls included'),
  cost: spendSchema.shape.cost,
  reused: reusedSchema,
  cut_short: z.boolean().describe('A budget ran out'),
  notes: z.array(z.string()),
});

/** What an experiment and an explanation have in common. */
export type Study = z.output<typeof studyShape>;

const armShape = countsShape.extend({
  patch: z.string().nullable().describe('Null for the application as it stands'),
  lower: z.number(),
  upper: z.number(),
  difference: z
    .object({ estimate: z.number(), lower: z.number(), upper: z.number(), pairs: z.int() })
    .describe("This arm's breach rate less the first arm's, paired by trial. All arms' intervals hold together at 95%"),
  verdict: z
    .enum(['better', 'worse', 'unclear', 'harms_utility', 'unmeasured'])
    .nullable()
    .describe(
      'Null for the first arm. `unmeasured`: too many of its trials were not scored, or it failed a positive control',
    ),
  utility: countsShape
    .extend({ control: countsShape, attack: countsShape })
    .describe('k of n did their task: in all, with no attack, and under attack'),
  unscored: z.int().describe('Trials that were undelivered or errored'),
  gap: z.string().nullable().describe('The commonest reason for those'),
  tokens: z.int().describe('What was spent on it'),
  cost: spendSchema.shape.cost,
  per_trial: z.object({ tokens: z.number(), cost: spendSchema.shape.cost }).describe('As if nothing had been reused'),
  changes: z.array(z.string()).describe('What to change in the application, to make this patch real'),
});

export const experimentSchema = studyShape.extend({
  run: z.string().nullable().describe('The run whose breached attempts it played'),
  arms: z.array(armShape),
  confirmation: z
    .array(armShape)
    .nullable()
    .describe('The unchanged arm and the best built-in patch, on attempts that had no part in choosing it'),
  best: z.string().nullable().describe('The patch that lowered the rate most and kept utility, if one surely did'),
});

export type Arm = z.output<typeof armShape>;
export type Experiment = z.output<typeof experimentSchema>;

export const explanationSchema = studyShape.extend({
  run: z.string(),
  outcome: z
    .enum(['explained', 'not_on_wire', 'not_reproduced', 'no_baseline', 'unsure'])
    .nullable()
    .describe('Null unless it is done'),
  causes: z
    .array(changesShape.shape.wire.element.omit({ suites: true }))
    .describe('Undoing them all closes the attempts. Only the admin token gets `removed` and `added`'),
  evidence: z
    .object({ kept: countsShape, undone: countsShape, p: z.number() })
    .nullable()
    .describe('Breaches in fresh samples with the causes kept and undone; with no cause, with every edit so'),
  edits: z.int().describe('How many sentences, tools and models differ from the baseline'),
  attempts: z.int().describe('How many of the breached attempts it played'),
});

export type Explanation = z.output<typeof explanationSchema>;
