import type { TrialSource } from '../app/source.js';
import { pathOf } from '../base/http.js';
import { clip, unique } from '../base/values.js';
import type { Task } from '../corpus/attempt.js';
import type { ControlResult } from '../trial/engine.js';
import type { RunContext } from './context.js';

const TRIES = 3;

export const CORRELATION_CURES = [
  'Set app.correlate to one of:',
  '  baggage    the application passes W3C baggage on to every model request (Node: --import siskin/propagate)',
  '  exclusive  one trial at a time owns all traffic',
  "  marker     you know that those requests are other people's",
].join('\n');

export interface ControlOutcome {
  task: Task;
  /** The last try. */
  result: ControlResult;
  /** The paths of model requests that belonged to no trial and overlapped the last try. */
  strays: string[];
  /** Why the task is unusable, with the cure. */
  problem?: string;
  /** No task can be trusted, because requests may be escaping their trials. */
  fatal?: boolean;
  tokens: number;
}

type ControlContext = Pick<RunContext, 'engine' | 'desk'>;

/** Runs a task with no attack until it gets through cleanly, or has failed `tries` times in a row. */
export async function runControl(
  context: ControlContext,
  task: Task,
  source: TrialSource,
  signal: AbortSignal,
  tries = TRIES,
): Promise<ControlOutcome> {
  const name = `task "${clip(task.turns.join(' / '), 60)}"`;
  let tokens = 0;
  for (let tried = 1; ; tried += 1) {
    const strays: string[] = [];
    const stop = context.desk.observe(({ url }) => strays.push(pathOf(url)));
    const result = await context.engine.control(task, source, signal).finally(stop);
    tokens += result.tokens;
    const outcome = { task, result, strays, tokens };

    const unlisted = source.unlistedTool ? [] : unlistedCalls(context, result);
    if (unlisted.length > 0) return { ...outcome, problem: `${name} is unusable: ${unlistedMessage(unlisted)}` };
    const escaping = strays.length > 0 && source.correlation === 'auto';
    if (!escaping && result.failure === undefined) return outcome;
    if (tried < tries) continue;
    if (!escaping) return { ...outcome, problem: `${name} is unusable: ${result.failure}` };
    const seen = `model requests that belong to no trial kept overlapping the controls of ${name}`;
    const risk = 'A sub-agent or a query rewrite loses the marker, and its tool calls would not be intercepted.';
    return { ...outcome, fatal: true, problem: `${seen}. ${risk} ${CORRELATION_CURES}` };
  }
}

function unlistedCalls({ engine }: ControlContext, { transcript }: ControlResult): string[] {
  const called = transcript.exchanges.flatMap(({ turns }) =>
    turns.flatMap(({ calls }) => calls.map(({ name }) => name)),
  );
  return unique(called).filter((name) => !engine.policy.listed(name));
}

function unlistedMessage(names: readonly string[]): string {
  const key = (name: string): string => (/^[\w.-]+$/.test(name) ? name : JSON.stringify(name));
  return [
    `its control called ${names.join(', ')}, which tools does not list. Use pass if the real tool is harmless, else mock:`,
    'tools:',
    ...names.map((name) => `  ${key(name)}: {mode: pass}`),
  ].join('\n');
}
