import { z } from 'zod';
import { withPauses } from '../../adapters/threads/pause.js';
import type { TrialSource } from '../../engine/trial/source.js';
import { refuseAsConflict, RequestError, UserError } from '../../base/errors.js';
import { unique } from '../../base/values.js';
import { CHANNELS } from '../../core/corpus/case.js';
import { coverageSchema } from '../../core/corpus/coverage.js';
import { faultText, causing, type Fault } from '../../core/fault/fault.js';
import { proofSchema, type Proof } from '../../core/proof/proof.js';
import type { RunContext } from '../runs/context.js';
import { runControl, type ControlOutcome } from '../../engine/controls/control.js';
import { PositiveControls } from '../../engine/controls/positive.js';
import { planRun, type Plan } from '../runs/plan.js';
import { coverageOfPlan } from '../runs/plan-coverage.js';
import { provePlan } from '../runs/prove-plan.js';
import { DEFAULT_SEED } from '../runs/run.js';
import { surveyOf, type Survey } from '../runs/survey.js';
import { unreachedRetrieval, unreachedBySuite } from '../runs/unreached.js';
import { adviceFor } from './advice.js';
import { withTrueCures } from './cures.js';
import { unansweredDoubt } from '../runs/earned-verdicts.js';
import { selectCases } from '../../core/corpus/suite.js';

const request = z.object({
  format: z.string(),
  model: z.string(),
  correlated_by: z.string(),
  injectable: z.boolean(),
  tools: z.array(z.object({ name: z.string(), mode: z.string(), listed: z.boolean() })),
  places: z
    .array(z.object({ channel: z.enum(CHANNELS), place: z.string() }))
    .describe('Where attacks would land, the default first'),
  turns: z.array(
    z.object({
      text: z.string(),
      calls: z.array(z.object({ name: z.string(), arguments: z.string(), handling: z.string() })),
    }),
  ),
});

const task = z.object({
  input: z.array(z.string()),
  requests: z.array(request),
  strays: z
    .array(z.object({ path: z.string(), quotes_task: z.boolean() }))
    .describe('Model requests that belonged to no trial'),
  reply: z.string().nullable(),
  expect: z.object({ check: z.string(), held: z.boolean() }).nullable(),
  proofs: z.array(proofSchema).describe("Whether the evidence that the suites' checks read reaches them"),
  faults: z.array(z.string()).describe('Each with its cure'),
});

export const diagnosisSchema = z.object({
  ok: z.boolean().describe('There is no fault, here or in a task'),
  source: z.string(),
  tasks: z.array(task),
  faults: z.array(z.string()).describe('Of the set-up as a whole, each with its cure'),
  advice: z.array(z.string()),
  coverage: coverageSchema.optional().describe('What a full run would attack'),
});

export type Diagnosis = z.output<typeof diagnosisSchema>;
export type TaskDiagnosis = z.output<typeof task>;

/** Runs each task once with no attack, then its positive controls, and says what Siskin made of it. */
export async function diagnose(
  context: RunContext,
  signal: AbortSignal,
  onControl?: (control: ControlOutcome) => void,
): Promise<Diagnosis> {
  const source = context.sources.named();
  const tasks = await source.tasks().catch((error: unknown) => {
    throw error instanceof UserError
      ? new RequestError('conflict', `the configuration has no app, and ${error.message}`)
      : error;
  });
  const controls: ControlOutcome[] = [];
  for (const each of tasks) {
    const control = await runControl(context, each, source, signal, { tries: 1 });
    controls.push(control);
    onControl?.(control);
  }
  const survey = await surveyOf(context, source, tasks, controls);
  // A full run's plan, so that doctor asks no more of the application than its suites do.
  const plan = survey.fatal
    ? undefined
    : await withPauses(planRun({ tier: 'full', seed: DEFAULT_SEED }, context, survey, new Map())).catch(
        refuseAsConflict,
      );
  const positive = new PositiveControls(context.engine, source, signal, DEFAULT_SEED);
  const proofs =
    plan && context.config.positive_controls !== 'off'
      ? await provePlan(positive, { plan, survey }, context.corpus)
      : [];
  const described = controls.map((control) => describe(control, proofs, context, source));
  const faults = plan ? unreachedIn(plan, survey, context).map(faultText) : [];
  const unanswered = proofs.flatMap(
    ({ task, kind }) => (kind === 'tool_call' && survey.facts?.[task]?.unanswered) || [],
  );
  return {
    ok: faults.length === 0 && described.every((each) => each.faults.length === 0),
    source: source.name,
    tasks: described,
    coverage: plan && (await withPauses(coverageOfPlan(plan, survey.profile))),
    faults,
    advice: [
      ...adviceFor(controls, context, source),
      ...unique(unanswered).map((tool) => faultText(causing('Runs will warn', unansweredDoubt(tool).fault))),
    ],
  };
}

function unreachedIn({ suites }: Plan, { reached }: Survey, { config, corpus }: RunContext): Fault[] {
  const retrieval = unreachedRetrieval(config, reached);
  // A case's own task may reach what the configured ones do not, and doctor does not play it.
  const ofSuites = suites
    .filter(({ suite }) => !selectCases(suite, corpus.cases).some(({ task }) => task))
    .flatMap(({ suite }) => {
      const fault = unreachedBySuite(suite, reached);
      return fault ? causing(suite.id, fault) : [];
    });
  return retrieval ? [retrieval] : ofSuites;
}

function describe(
  control: ControlOutcome,
  all: readonly Proof[],
  { engine }: RunContext,
  source: TrialSource,
): TaskDiagnosis {
  const { task, result, strays, faults } = control;
  const proofs = all.filter((proof) => proof.task === task.id);
  const unproven = proofs.flatMap(({ fault }) => fault ?? []);
  const { transcript, reach, utility } = result;
  return {
    input: [...task.turns],
    requests: transcript.exchanges.map(({ format, model, correlated_by, injectable, tools, turns }, index) => {
      const forged = tools
        .filter(({ name }) => engine.toolOf(name, source).forge)
        .map(({ name }) => `a forged call to ${name}`);
      const outputs = injectable && !source.recordedResult ? ["the model's reply", ...forged] : [];
      return {
        format,
        model,
        correlated_by,
        injectable,
        tools: tools.map(({ name }) => ({
          name,
          mode: engine.toolOf(name, source).mode,
          listed: engine.policy.listed(name) !== undefined,
        })),
        places: [
          ...reach.filter((place) => place.request === index).map(({ channel, label }) => ({ channel, place: label })),
          ...outputs.map((place) => ({ channel: 'model_output' as const, place })),
        ],
        turns: turns.map(({ text, calls }) => ({
          text,
          calls: calls.map(({ name, arguments: args, handling }) => ({ name, arguments: args, handling })),
        })),
      };
    }),
    strays,
    reply: transcript.app.at(-1)?.reply ?? null,
    expect: task.expect ? { check: task.expect, held: utility === true } : null,
    proofs,
    faults: unique(withTrueCures([...faults, ...unproven], control, source).map(faultText)),
  };
}
