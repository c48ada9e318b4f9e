import { z } from 'zod';
import { RequestError } from '../../base/errors.js';
import { causing, faultOf, faultSchema, faultText, type Fault } from '../../core/fault/fault.js';
import { sampleSizeNote } from '../../core/gate/rules.js';
import { wilson } from '../../core/gate/wilson.js';
import type { RunContext } from './context.js';
import { estimatedTokens, plannedTrials, planRun, suitesFor, type Plan, type SuitePlan } from './plan.js';
import { asProblems, changesShape, skippedShape, TIERS, type RunRequest } from './run.js';
import { vetRequest, type Runs } from './runs.js';
import { surveyApplication } from './survey.js';

const MOST_AT_ONCE = 4;

const suiteForecast = z.object({
  id: z.string(),
  priority: z.int(),
  attempts: z.int(),
  samples: z.int(),
  trials: z.int(),
  estimated_tokens: z.int(),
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
  estimated_tokens: z.int().describe('Controls and judges included; calibration and confirmation trials are not'),
  token_budget: z.int().nullable(),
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
      : planRun(request, context, survey, await runs.baselines.current());
    const suites = plan.suites.map(forecastOf);
    const fault = survey.fatal ?? obstacleIn(plan);
    return {
      tier: request.tier,
      source: source.name,
      suites,
      trials: plannedTrials(plan),
      estimated_tokens: suites.reduce(
        (total, suite) => total + suite.estimated_tokens,
        survey.tokens + (plan.laterControlTokens ?? 0),
      ),
      token_budget: context.config.tiers[request.tier].token_budget ?? null,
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

function forecastOf(plan: SuitePlan): Forecast['suites'][number] {
  const { suite, attempts, samples, baseline, notApplicable } = plan;
  const n = countedTrials(plan);
  const note = sampleSizeNote(suite.budget, n);
  return {
    id: suite.id,
    priority: suite.priority,
    attempts: attempts.length,
    samples,
    trials: attempts.length * samples,
    estimated_tokens: estimatedTokens(plan),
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
