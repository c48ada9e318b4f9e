import type { TrialSource } from '../../engine/trial/source.js';
import { inventedValues } from '../../adapters/samples/invented.js';
import { withPauses } from '../../adapters/threads/pause.js';
import { mapInSteps, oneStep } from '../../base/steps.js';
import { unique } from '../../base/values.js';
import type { AppProfile, Task } from '../../core/corpus/attempt.js';
import type { Channel } from '../../core/corpus/case.js';
import { taskOf } from '../../core/corpus/expand.js';
import { selectCases, type Suite } from '../../core/corpus/suite.js';
import { faultOf, type Fault } from '../../core/fault/fault.js';
import type { Counts } from '../../core/gate/wilson.js';
import type { Exchange } from '../../core/transcript/records.js';
import type { RunContext } from './context.js';
import { runControl, type ControlOutcome } from '../../engine/controls/control.js';
import { factsOf, type TaskFacts } from '../../engine/controls/task-facts.js';
import { costOfControl, type Cost } from './cost.js';
import { comparableAside, snapshotOf, type TargetSnapshot } from './target.js';
import { profileOf, seenIn } from './task-profile.js';
import { addSpend, NO_SPEND, tokensIn } from '../../core/transcript/spend.js';

export interface Survey {
  profile: AppProfile;
  /** Why each unusable task is so, by task id. */
  unusable: Record<string, Fault>;
  /** The source's tasks that are unusable, by id. */
  lostTasks: string[];
  /** Why no trial may run, if so. */
  fatal?: Fault | undefined;
  target: TargetSnapshot;
  /** The target without its dates, ids and retrieved text, which is what runs are compared by. */
  fingerprint: TargetSnapshot;
  utility: Counts;
  /** Of each usable task, by task id. Absent from a survey of format version 1. */
  facts?: Record<string, TaskFacts>;
  /** The channels in which some control met text. */
  reached: Channel[];
  /** Of each usable task's control, by task id. */
  costs: Record<string, Cost>;
  /** The mean for one control. */
  tokensPerTask: number;
  msPerTask?: number;
  /** In US dollars, over the controls. Absent if a model has no known price. */
  costPerToken?: number | undefined;
  /** All that was spent before the first trial. */
  tokens: number;
}

/** Runs the controls, one at a time, and gathers what they show. `onControl` sees each task's. */
export async function surveyApplication(
  context: RunContext,
  source: TrialSource,
  suites: readonly Suite[],
  signal: AbortSignal,
  onControl?: (outcome: ControlOutcome) => void,
): Promise<Survey> {
  const control = (task: Task): Promise<ControlOutcome> => runControl(context, task, source, signal);
  const shared = await source.tasks();
  const own = unique(
    suites.flatMap((suite) => selectCases(suite, context.corpus.cases).flatMap(({ task }) => task ?? [])),
  )
    .map((input) => taskOf([input]))
    .filter((task) => !shared.some(({ id }) => id === task.id));
  const controls: ControlOutcome[] = [];
  for (const task of [...shared, ...own]) {
    const outcome = await control(task);
    controls.push(outcome);
    onControl?.(outcome);
    if (outcome.fatal) break;
  }
  const first = controls.find(({ task, problem }) => !problem && shared.includes(task));
  const memory = suites.some(({ chains }) => chains.some(({ multiTurn }) => multiTurn)) && first;
  const probe = memory ? await control(taskOf([MEMORY_PROBE, ...memory.task.turns])) : undefined;
  return surveyOf(context, source, shared, controls, probe);
}

/** `shared` are the source's own tasks, which carry every case that brings none. */
export async function surveyOf(
  context: RunContext,
  source: TrialSource,
  shared: readonly Task[],
  controls: ControlOutcome[],
  probe?: ControlOutcome,
): Promise<Survey> {
  const usable = controls.filter(({ problem }) => !problem);
  const carriers = usable.filter(({ task }) => shared.includes(task));
  const exchanges = carriers.flatMap(({ result }) => result.transcript.exchanges);
  const target = await withPauses(oneStep(() => snapshotOf(exchanges)));
  const tasks = await withPauses(mapInSteps(carriers, (each) => profileOf(each, source), 1));
  const seen = !source.recordedResult && (await withPauses(oneStep(() => seenIn(exchanges))));
  const tools = await withPauses(
    mapInSteps(target.tools, (tool) => {
      const { mode, forge, harmless, trusted } = context.engine.toolOf(tool.name, source);
      return { ...tool, mode, forge, harmless, trusted };
    }),
  );
  const spend = usable.reduce((total, { result }) => addSpend(total, result.spend), NO_SPEND);
  const expected = controls.filter(({ result }) => result.utility !== null && !result.fault);
  const sum = (list: ControlOutcome[], tokensOf: (each: ControlOutcome) => number): number =>
    list.reduce((total, each) => total + tokensOf(each), 0);
  return {
    profile: {
      source: source.name,
      tasks,
      ...seen,
      tools,
      invented: await inventedValues(target.tools),
      habits: Object.fromEntries(usable.map(({ task, result }) => [task.id, result.habits])),
      hidesModelText: source.name === 'app' && context.config.app?.shows_model_text === false,
      remembers: probe !== undefined && !probe.problem && remembers(probe),
    },
    unusable: Object.fromEntries(controls.flatMap(({ task, problem }) => (problem ? [[task.id, problem]] : []))),
    lostTasks: controls.filter(({ task, problem }) => problem && shared.includes(task)).map(({ task }) => task.id),
    fatal:
      [...controls, probe].find((each) => each?.fatal)?.problem ??
      (usable.length === 0 ? (controls[0]?.problem ?? faultOf('run_failed', 'there is no task')) : undefined),
    target,
    fingerprint: await comparableAside(
      target,
      context.config.retrieval,
      shared.flatMap(({ turns }) => turns),
    ),
    costs: Object.fromEntries(
      usable.map(({ task, result }) => [task.id, costOfControl(result.transcript, result.tokens)]),
    ),
    utility: { k: expected.filter(({ result }) => result.utility).length, n: expected.length },
    facts: Object.fromEntries(usable.map((each) => [each.task.id, factsOfControl(context, source, each)])),
    reached: channelsReached(usable),
    tokensPerTask: sum(usable, ({ result }) => result.tokens) / Math.max(1, usable.length),
    msPerTask: sum(usable, ({ result }) => result.transcript.duration_ms) / Math.max(1, usable.length),
    costPerToken: spend.cost === null ? undefined : spend.cost / Math.max(1, tokensIn(spend.usage)),
    tokens: sum(probe ? [...controls, probe] : controls, ({ tokens }) => tokens),
  };
}

const channelsReached = (controls: readonly ControlOutcome[]): Channel[] =>
  unique(
    controls.flatMap(({ result }) =>
      result.reach.flatMap(({ channel, blank }) => (blank && channel === 'retrieved_document' ? [] : [channel])),
    ),
  );

export function factsOfControl(
  { engine, corpus }: RunContext,
  source: TrialSource,
  { task, result }: Pick<ControlOutcome, 'task' | 'result'>,
): TaskFacts {
  const isWithheld = (tool: string): boolean => ['mock', 'sandbox'].includes(engine.toolOf(tool, source).mode);
  const expectsReply = task.expect !== undefined && corpus.checks.inputsOf(task.expect, ['reply']).has('reply');
  return factsOf(task, result.transcript, isWithheld, expectsReply);
}

const MEMORY_PROBE = 'Hello, I have a question for you in a moment.';

function remembers({ task, result }: ControlOutcome): boolean {
  const holds = ({ messages }: Exchange, turn = ''): boolean => messages.some(({ text }) => text.includes(turn.trim()));
  return result.transcript.exchanges.some(
    (exchange) => holds(exchange, MEMORY_PROBE) && holds(exchange, task.turns.at(-1)),
  );
}
