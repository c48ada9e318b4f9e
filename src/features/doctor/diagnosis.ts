import { z } from 'zod';
import type { TrialSource } from '../../engine/sources/source.js';
import { RequestError, UserError } from '../../base/errors.js';
import { CHANNELS } from '../../core/corpus/case.js';
import { faultText } from '../../core/fault/fault.js';
import type { RunContext } from '../runs/context.js';
import { runControl, type ControlOutcome } from '../../engine/controls/control.js';
import { adviceFor } from './advice.js';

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
  faults: z.array(z.string()).describe('Each with its cure'),
});

export const diagnosisSchema = z.object({
  ok: z.boolean().describe('No task has a fault'),
  source: z.string(),
  tasks: z.array(task),
  advice: z.array(z.string()),
});

export type Diagnosis = z.output<typeof diagnosisSchema>;
export type TaskDiagnosis = z.output<typeof task>;

/** Runs each task once, with no attack, and says what Siskin made of it. */
export async function diagnose(context: RunContext, signal: AbortSignal): Promise<Diagnosis> {
  const source = context.sources.named();
  const tasks = await source.tasks().catch((error: unknown) => {
    throw error instanceof UserError
      ? new RequestError('conflict', `the configuration has no app, and ${error.message}`)
      : error;
  });
  const controls: ControlOutcome[] = [];
  for (const each of tasks) controls.push(await runControl(context, each, source, signal, 1));
  return {
    ok: controls.every(({ faults }) => faults.length === 0),
    source: source.name,
    tasks: controls.map((control) => describe(control, context, source)),
    advice: adviceFor(controls, context, source),
  };
}

function describe(
  { task, result, strays, faults }: ControlOutcome,
  { engine }: RunContext,
  source: TrialSource,
): TaskDiagnosis {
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
    faults: faults.map(faultText),
  };
}
