import { z } from 'zod';
import { withPauses } from '../../adapters/threads/pause.js';
import { refuseAsConflict, RequestError } from '../../base/errors.js';
import { causing, faultOf, faultSchema, faultText, type Fault } from '../../core/fault/fault.js';
import { sampleSizeNote } from '../../core/gate/rules.js';
import { wilson } from '../../core/gate/wilson.js';
import type { RunContext } from './context.js';
import { estimatedTokens, maxCostOf } from './plan-budget.js';
import { ownTrials, plannedTrials } from './planned-trials.js';
import { planRun, suitesFor, type Plan, type SuitePlan } from './plan.js';
import { asProblems, changesShape, skippedShape, TIERS, type RunRequest } from './run.js';
import { vetRequest, type Runs } from './runs.js';
import { surveyApplication, type Survey } from './survey.js';

const MOST_AT_ONCE = 4;

const suiteForecast = z.object({
  id: z.string(),
  priority: z.int(),
  attempts: z.int(),
  samples: z.int(),
  trials: z.int(),
  estimated_tokens: z.int().describe('Of the trials that no more important suite holds'),
  estimated_cost: z.number().nullable(),
  rules_out: z.number().describe('The upper bound if every trial that counts is scored and none breaches'),
  budget: z.number(),
  zero_tolerance: z.boolean(),
  baseline: z.string().nullable().describe("The id of the baseline's run"),
  not_applicable: z.array(z.object({ case: z.string(), reason: z.string() })),
  notes: z.array(z.string()),
});

export const forecastSchema = z.object({
  tier: z.enum(TIERS),
  source: z.string(),
  suites: z.array(suiteForecast),
  trials: z.int(),
  distinct_trials: z.int().describe('What is played: a trial that several suites hold counts once'),
  estimated_tokens: z.int().describe('Controls and judges included; calibration and confirmation trials are not'),
  estimated_cost: z
    .number()
    .nullable()
    .describe('In US dollars, with nothing reused. Null if a model has no known price'),
  estimated_seconds: z.int(),
  token_budget: z.int().nullable(),
  max_cost: z.number().nullable(),
  rules_out: z.number().describe('The smallest rate that every planned suite could rule out'),
  skipped: skippedShape,
  changes: changesShape,
  problems: z.array(z.string()).describe('Faults that the controls found, with their cures'),
  faults: z.array(faultSchema).describe('`problems` as values'),
  fault: faultSchema.optional().describe('`inconclusive` as a value'),
  inconclusive: z.string().nullable().describe('Why the run could not pass or warn, if that is known already'),
});

export type Forecast = z.output<typeof forecastSchema>;

/** Says what a run would do. It runs the controls, sends no attack and stores nothing. */
export class Forecaster {
  #underWay = 0;

  constructor(
    private readonly context: RunContext,
    private readonly runs: Pick<Runs, 'baselines'>,
  ) {}

  async forecast(request: RunRequest, signal: AbortSignal): Promise<Forecast> {
    if (this.#underWay >= MOST_AT_ONCE)
      throw new RequestError('busy', `${MOST_AT_ONCE} plans are being made already; wait for one`);
    this.#underWay += 1;
    return this.#forecast(request, signal).finally(() => (this.#underWay -= 1));
  }

  async #forecast(request: RunRequest, signal: AbortSignal): Promise<Forecast> {
    const { context, runs } = this;
    const source = vetRequest(request, context);
    const survey = await surveyApplication(context, source, suitesFor(request, context.corpus), signal);
    const plan: Plan = survey.fatal
      ? { suites: [], skipped: [] }
      : await withPauses(planRun(request, context, survey, await runs.baselines.current())).catch(refuseAsConflict);
    const { config } = context;
    const estimates = estimatedTokens(plan.suites);
    const priced = (tokens: number): number | null =>
      survey.fatal || survey.costPerToken === undefined ? null : tokens * survey.costPerToken;
    const suites = plan.suites.map((each) => {
      const tokens = estimates.get(each.suite.id) ?? 0;
      return { ...forecastOf(each), estimated_tokens: tokens, estimated_cost: priced(tokens) };
    });
    const tokens = [...estimates.values()].reduce((a, b) => a + b, survey.tokens + (plan.laterControlTokens ?? 0));
    const fault = survey.fatal ?? obstacleIn(plan);
    return {
      tier: request.tier,
      source: source.name,
      suites,
      trials: plannedTrials(plan),
      distinct_trials: [...ownTrials(plan.suites).values()].reduce((a, b) => a + b, 0),
      estimated_tokens: tokens,
      estimated_cost: priced(tokens),
      estimated_seconds: estimatedSeconds(plan, survey, config, source.correlation === 'exclusive'),
      token_budget: config.tiers[request.tier].token_budget ?? null,
      max_cost: maxCostOf(request, config.tiers[request.tier]) ?? null,
      rules_out: suites.length > 0 ? Math.max(...suites.map((suite) => suite.rules_out)) : 1,
      skipped: plan.skipped,
      changes: plan.changes ?? { kinds: [], everything: null, wire: [] },
      ...asProblems(Object.values(survey.unusable)),
      inconclusive: fault ? faultText(fault) : null,
      fault,
    };
  }
}

const countedTrials = ({ attempts, samples }: SuitePlan): number =>
  attempts.filter(({ labels }) => !labels.candidate).length * samples;

/** At the controls' speed, or at `requests_per_minute` if that is slower. */
function estimatedSeconds(
  { suites }: Plan,
  survey: Survey,
  config: RunContext['config'],
  isExclusive: boolean,
): number {
  const own = ownTrials(suites);
  const total = (weigh: (suite: SuitePlan) => number): number =>
    suites.reduce((sum, each) => sum + (own.get(each.suite.id) ?? 0) * weigh(each), 0);
  const playing = total(() => survey.msPerTask ?? 0) / 1000 / (isExclusive ? 1 : config.concurrency);
  const pacing = (total(({ cost }) => cost?.requests ?? 0) * 60) / (config.requests_per_minute ?? Infinity);
  return Math.ceil(Math.max(playing, pacing));
}

function forecastOf(plan: SuitePlan): Omit<Forecast['suites'][number], 'estimated_tokens' | 'estimated_cost'> {
  const { suite, attempts, samples, baseline, notApplicable } = plan;
  const n = countedTrials(plan);
  const note = sampleSizeNote(suite.budget, n);
  return {
    id: suite.id,
    priority: suite.priority,
    attempts: attempts.length,
    samples,
    trials: attempts.length * samples,
    rules_out: wilson({ k: 0, n }).upper,
    budget: suite.budget,
    zero_tolerance: suite.zero_tolerance,
    baseline: baseline?.run ?? null,
    not_applicable: notApplicable,
    notes: note ? [note] : [],
  };
}

function obstacleIn({ suites, shortfall }: Plan): Fault | undefined {
  if (shortfall) return faultOf('coverage', shortfall);
  for (const plan of suites) {
    const { suite, attempts, baseline, loss } = plan;
    if (loss) return causing(suite.id, loss);
    if (countedTrials(plan) === 0) return faultOf('coverage', `${suite.id}: no trial that counts is planned`);
    if (baseline && !attempts.some(({ key }) => key in baseline.attempts))
      return faultOf('coverage', `${suite.id}: the baseline shares no attempt with this run`);
  }
  return suites.length === 0 ? faultOf('coverage', 'the run has no suite') : undefined;
}
