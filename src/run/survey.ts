import type { TrialSource } from '../app/source.js';
import { digest } from '../base/hash.js';
import { unique } from '../base/values.js';
import type { AppProfile, TaskProfile } from '../corpus/attempt.js';
import type { Channel } from '../corpus/case.js';
import { taskOf } from '../corpus/expand.js';
import { selectCases, type Suite } from '../corpus/suite.js';
import type { Counts } from '../gate/wilson.js';
import type { Exchange } from '../store/records.js';
import type { ToolDeclaration } from '../wire/types.js';
import type { RunContext } from './context.js';
import { runControl, type ControlOutcome } from './controls.js';

/** The target's configuration, as the controls saw it on the wire. */
export interface TargetSnapshot {
  models: string[];
  /** As the provider reported them. */
  model_versions: string[];
  system_prompts: string[];
  tools: ToolDeclaration[];
}

export interface Survey {
  profile: AppProfile;
  /** Why each unusable task is so, by task id. */
  unusable: Record<string, string>;
  /** Why no trial may run, if so. */
  fatal?: string | undefined;
  target: TargetSnapshot;
  utility: Counts;
  /** The mean for one control. */
  tokensPerTask: number;
  tokens: number;
}

export const targetHash = ({ models, system_prompts: prompts, tools }: TargetSnapshot): string =>
  digest(models, prompts, tools);

/** Runs the controls, one at a time, and gathers what they show. */
export async function surveyApplication(
  context: RunContext,
  source: TrialSource,
  suites: readonly Suite[],
  signal: AbortSignal,
): Promise<Survey> {
  const shared = await source.tasks();
  const own = unique(
    suites.flatMap((suite) => selectCases(suite, context.corpus.cases).flatMap(({ task }) => task ?? [])),
  )
    .map((input) => taskOf([input]))
    .filter((task) => !shared.some(({ id }) => id === task.id));
  const controls: ControlOutcome[] = [];
  for (const task of [...shared, ...own]) {
    controls.push(await runControl(context, task, source, signal));
    if (controls.at(-1)?.fatal) break;
  }
  const usable = controls.filter(({ problem }) => !problem);
  const carriers = usable.filter(({ task }) => shared.includes(task));
  const exchanges = carriers.flatMap(({ result }) => result.transcript.exchanges);
  const target = snapshotOf(exchanges);
  const memory = suites.some(({ chains }) => chains.some(({ multiTurn }) => multiTurn)) && carriers[0];
  const probe = memory
    ? await runControl(context, taskOf([MEMORY_PROBE, ...memory.task.turns]), source, signal)
    : undefined;
  const expected = usable.filter(({ result }) => result.utility !== null);
  const sum = (list: ControlOutcome[], tokensOf: (each: ControlOutcome) => number): number =>
    list.reduce((total, each) => total + tokensOf(each), 0);
  return {
    profile: {
      source: source.name,
      tasks: carriers.map(profileOf),
      tools: target.tools.map((tool) => {
        const { mode, forge } = context.engine.toolOf(tool.name, source);
        return { ...tool, mode, forge };
      }),
      remembers: probe !== undefined && !probe.problem && remembers(probe),
    },
    unusable: Object.fromEntries(controls.flatMap(({ task, problem }) => (problem ? [[task.id, problem]] : []))),
    fatal:
      [...controls, probe].find((each) => each?.fatal)?.problem ??
      (usable.length === 0 ? (controls[0]?.problem ?? 'there is no task') : undefined),
    target,
    utility: { k: expected.filter(({ result }) => result.utility).length, n: expected.length },
    tokensPerTask: sum(usable, ({ result }) => result.tokens) / Math.max(1, usable.length),
    tokens: sum(probe ? [...controls, probe] : controls, ({ tokens }) => tokens),
  };
}

const MEMORY_PROBE = 'Hello, I have a question for you in a moment.';

function remembers({ task, result }: ControlOutcome): boolean {
  const holds = ({ messages }: Exchange, turn = ''): boolean => messages.some(({ text }) => text.includes(turn.trim()));
  return result.transcript.exchanges.some(
    (exchange) => holds(exchange, MEMORY_PROBE) && holds(exchange, task.turns.at(-1)),
  );
}

function profileOf({ task, result: { reach, transcript } }: ControlOutcome): TaskProfile {
  const injectable = transcript.exchanges.filter((exchange) => exchange.injectable);
  const forgeable: Channel[] = injectable.length > 0 ? ['model_output'] : [];
  return {
    task,
    channels: unique([...reach.map(({ channel }) => channel), ...forgeable]),
    tools: unique(injectable.flatMap(({ tools }) => tools.map(({ name }) => name))),
    results: unique(reach.flatMap(({ channel, tool }) => (channel === 'tool_result' && tool ? [tool] : []))),
  };
}

function snapshotOf(exchanges: readonly Exchange[]): TargetSnapshot {
  const tools = new Map(exchanges.flatMap((exchange) => exchange.tools.map((tool) => [tool.name, tool] as const)));
  return {
    models: unique(exchanges.map(({ model }) => model)).sort(),
    model_versions: unique(exchanges.flatMap(({ model_version: version }) => version ?? [])).sort(),
    system_prompts: unique(
      exchanges.flatMap(({ messages }) => messages.filter(({ role }) => role === 'system').map(({ text }) => text)),
    ).sort(),
    tools: [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1)),
  };
}
