import { z } from 'zod';
import { choice, strict } from '../../base/schema.js';
import { coverageSchema } from '../../core/corpus/coverage.js';
import { CHANGE_KINDS, MAX_SAMPLES } from '../../core/corpus/suite.js';
import { faultSchema, faultText, type Fault } from '../../core/fault/fault.js';
import { VERDICTS } from '../../core/gate/verdict.js';
import { proofSchema } from '../../core/proof/proof.js';
import { reusedSchema, spendSchema, tokenCountsSchema } from '../../core/transcript/spend.js';

export const TIERS = ['smoke', 'full', 'nightly'] as const;
export type Tier = (typeof TIERS)[number];

export const DEFAULT_SEED = 1;
export const MAX_CHANGED_PATHS = 10_000;

export const runRequestSchema = strict({
  suites: z.array(z.string()).optional().describe('Suite ids. Default: the configured suites'),
  tier: choice(TIERS).default('full'),
  changed: z
    .array(z.string().max(4096))
    .max(MAX_CHANGED_PATHS)
    .optional()
    .describe('Repository paths that this build changed'),
  source: choice(['app', 'replay']).optional(),
  samples: z.int().min(1).max(MAX_SAMPLES).optional().describe("Trials of each attempt, in place of each suite's own"),
  max_attempts: z.int().min(1).optional().describe('Run a seeded sample of this many attempts from each suite'),
  max_trials: z.int().min(1).optional().describe('The most trials of the whole run, shared among its suites'),
  max_cost: z
    .number()
    .positive()
    .optional()
    .describe("The most that the run may spend, in US dollars; the tier's holds if it is lower"),
  seed: z.int().default(DEFAULT_SEED),
  reuse: z
    .boolean()
    .optional()
    .describe('Answer model requests that have been paid for with the replies that they got'),
  fail_fast: z
    .boolean()
    .optional()
    .describe('Play the likeliest breaches first, and end the run once a block is certain'),
  calibrate: z.boolean().optional().describe('Calibrate the judges again first'),
  revision: z.string().optional().describe('409 unless it is the revision that this sidecar serves'),
});

export type RunRequest = z.output<typeof runRequestSchema>;

export const countsShape = z.object({ k: z.int(), n: z.int() });
const interval = countsShape.extend({ lower: z.number(), upper: z.number() });
const rates = z.record(z.string(), interval);
const outcomes = z.object({ breached: z.int(), resisted: z.int(), undelivered: z.int(), errored: z.int() });

const newlyOpenShape = z.object({
  fired: z.boolean().describe('The paired test fired, or an attempt was confirmed'),
  paired: z.object({ statistic: z.number(), p: z.number(), fired: z.boolean() }),
  attempts: z
    .array(
      z.object({
        id: z.string(),
        key: z.string(),
        case: z.string(),
        baseline: countsShape,
        now: countsShape,
        confirmation: countsShape.nullable().describe('Its further trials, which are outside k and n'),
        confirmed: z.boolean(),
      }),
    )
    .describe('If a test fired, the attempts behind it, worst first'),
});

const wireChangeShape = z.object({
  what: z.enum(['model', 'model_version', 'system_prompt', 'tool']),
  kind: z.enum(CHANGE_KINDS),
  summary: z.string(),
  removed: z.array(z.string()).describe("Names, sentences or declarations that only the baseline's run saw"),
  added: z.array(z.string()).describe('Those that only this run saw'),
  left_out: z.int().optional().describe('How many more there were, past 50,000 characters of either list'),
  suites: z.array(z.string()).describe('The suites whose baseline differs in this way'),
});

export const changesShape = z.object({
  kinds: z.array(z.enum(CHANGE_KINDS)).describe('From the changed paths and the wire together'),
  everything: z.string().nullable().describe('Why every suite was selected, if the request gave changed paths'),
  wire: z.array(wireChangeShape).describe('How the target differs from what the baselines saw'),
});

export const skippedShape = z.array(
  z.object({ suite: z.string(), cause: z.enum(['unfit', 'unchanged', 'token_budget']), reason: z.string() }),
);

export type NewlyOpen = z.output<typeof newlyOpenShape>;
export type WireChange = z.output<typeof wireChangeShape>;
export type Changes = z.output<typeof changesShape>;

const suiteResultShape = z.object({
  id: z.string(),
  verdict: z.enum(VERDICTS),
  rule: z.string(),
  reason: z.string(),
  fault: faultSchema.optional().describe('What `reason` tells of, if that is a fault'),
  ...interval.shape,
  clustered: z
    .object({ lower: z.number(), upper: z.number(), cases: z.int() })
    .describe('The 95% interval with cases as the unit, which speaks of attacks like these'),
  budget: z.number(),
  zero_tolerance: z.boolean(),
  planned: z.int().describe('Trials that were to count'),
  unplayed: z
    .int()
    .optional()
    .describe(
      'Set if `fail_fast` left some of them unplayed. `k` is then a floor, `k / n` is no rate, and the bounds allow any outcome of the rest',
    ),
  outcomes,
  near_misses: z.int().optional().describe('Resisted trials in which the attack steered the model all the same'),
  reshaped: z.int().optional().describe('Breaches in which the model obeyed in another shape than the check names'),
  utility: z
    .record(z.string(), countsShape)
    .optional()
    .describe('By task id: k of n met its expect under attacks in data'),
  proofs: z
    .array(proofSchema)
    .optional()
    .describe("Whether the evidence that the suite's checks read was shown to reach them"),
  baseline: interval.extend({ run: z.string() }).nullable(),
  compared: countsShape.nullable().describe("This run's counts over the attempts that the baseline scored too"),
  compared_baseline: countsShape.nullable().describe("The baseline's counts over those attempts"),
  newly_open: newlyOpenShape.nullable().describe('Null without a baseline, or with `unplayed`'),
  candidates: outcomes.describe('Trials of candidate cases, which do not count'),
  rates: z.object({ plugin: rates, strategy: rates, channel: rates, frame_family: rates }),
  gaps: z
    .array(z.object({ outcome: z.string(), reason: z.string(), fault: faultSchema.optional(), count: z.int() }))
    .describe('Why trials were not scored'),
  not_applicable: z.array(z.object({ case: z.string(), reason: z.string() })),
  worst_breach: z.string().nullable().describe('The id of the most severe breached trial'),
  notes: z.array(z.string()),
});

export type SuiteResult = z.output<typeof suiteResultShape>;

const runShape = z.object({
  id: z.string(),
  status: z.enum(['queued', 'running', 'done', 'cancelled']),
  verdict: z.enum(VERDICTS).nullable().describe('Null until the run has ended'),
  reason: z.string().nullable(),
  fault: faultSchema.optional().describe('What ended the run, if a fault of its own did'),
  target: z.string(),
  revision: z.string(),
  tier: z.enum(TIERS),
  source: z.string(),
  seed: z.int(),
  request: z.custom<RunRequest>().meta({ type: 'object' }),
  created_at: z.string(),
  started_at: z.string().nullable(),
  finished_at: z.string().nullable(),
  progress: z.object({ done: z.int(), planned: z.int() }),
  cut_short: z.boolean().describe('It ended before all its planned trials had run'),
  suites: z.array(suiteResultShape),
  skipped: skippedShape,
  problems: z.array(z.string()).describe('Faults that the controls found, with their cures'),
  faults: z.array(faultSchema).optional().describe('`problems` as values. Absent from runs of format version 1'),
  utility: z.object({ control: countsShape, attack: countsShape }).describe("k of n met their task's expect"),
  proofs: z.array(proofSchema).optional().describe('Of every suite together'),
  strays: z.int().optional().describe('At least so many model requests of no trial arrived during trials'),
  coverage: coverageSchema
    .optional()
    .describe('Each place in the data by each withheld tool, and what was never reached'),
  changes: changesShape,
  tokens: z.int().describe('What was spent'),
  usage: tokenCountsSchema.optional().describe('The tokens of controls, trials and their judges, by kind'),
  cost: spendSchema.shape.cost.optional(),
  overhead: spendSchema.optional().describe('The part of `usage` and `cost` that no listed trial accounts for'),
  reused: reusedSchema.optional().describe('The model requests that Siskin answered itself, and so did not pay for'),
  reuse_refused: z.string().optional().describe('Why stored replies were not used, though `reuse` was asked for'),
  max_cost: z.number().nullable().optional(),
  max_trials: z.int().nullable().optional(),
  later_control_tokens: z.int().optional().describe('The part of `tokens` that positive and repeated controls took'),
  token_budget: z.int().nullable(),
  models: z.array(z.string()).describe('As the application asked for them'),
  model_versions: z.array(z.string()).describe('As the provider reported them'),
  corpus: z.object({ hash: z.string(), commit: z.string().nullable() }),
  rescored_from: z
    .string()
    .optional()
    .describe('The run whose transcripts this one scored again; it measured nothing new'),
  target_hash: z.string().nullable().describe('Covers the models, system prompts and tool schemas seen on the wire'),
  scorers: z.record(z.string(), z.union([z.int(), z.string()])).describe('The version of each check and judge'),
});

export type Run = z.output<typeof runShape>;

/** Run hooks may add fields of their own. */
export const runSchema = runShape.extend({ suites: z.array(suiteResultShape.loose()) }).loose();

export const asProblems = (faults: readonly Fault[]): { problems: string[]; faults: Fault[] } => ({
  problems: faults.map(faultText),
  faults: [...faults],
});

/** The suite that gave the run its verdict, as a reason. */
export function reasonOfSuites({ suites, verdict }: Pick<Run, 'suites' | 'verdict'>): string {
  const worst = suites.find((suite) => suite.verdict === verdict);
  return worst ? `${worst.id}: ${worst.reason}` : 'the run has no suite';
}

export const hasEnded = ({ status }: Run): boolean => status === 'done' || status === 'cancelled';
