import type { TrialSource } from '../sources/source.js';
import { pathOf, type HttpRequest } from '../../base/http.js';
import { stringsIn } from '../../base/json-text.js';
import { clip, parseJson, unique } from '../../base/values.js';
import type { Task } from '../../core/corpus/attempt.js';
import { BASE_URL_CURE } from '../../core/fault/codes.js';
import { causing, faultOf, withCure, type Fault } from '../../core/fault/fault.js';
import type { Transcript, TranscriptCall } from '../../core/transcript/records.js';
import type { TrialDesk } from '../trial/desk.js';
import type { ControlResult, TrialEngine } from '../trial/engine.js';
import { looksLikeOutputTool } from '../trial/tool-names.js';

const CORRELATION_CURES = [
  'Set app.correlate to one of:',
  '  baggage    the application passes W3C baggage on to every model request (Node: --import siskin/propagate)',
  '  exclusive  one trial at a time owns all traffic',
  "  marker     you know that those requests are other people's",
].join('\n');

const BAGGAGE_CURE =
  'Start every process that calls a model with --import siskin/propagate (Node) or under opentelemetry-instrument ' +
  '(Python), or set app.correlate to exclusive.';

const TRIES = 3;
// Heavy traffic must not make a control hold every request that overlaps it.
const MOST_STRAYS = 100;
// A shorter argument, such as an order number, could be in anyone's request.
const SHORTEST_QUOTED_ARGUMENT = 20;

/** A model request that belonged to no trial and overlapped a control. */
export interface Stray {
  path: string;
  /** It holds the task, or what the model handed to one of the application's tools. */
  quotes_task: boolean;
}

export interface ControlOutcome {
  task: Task;
  /** The last try. */
  result: ControlResult;
  strays: Stray[];
  /** Every fault of the last try, each with its cure. */
  faults: Fault[];
  /** Why the task is unusable, with the cure. */
  problem?: Fault;
  /** No task can be trusted, because requests may be escaping their trials. */
  fatal?: boolean;
  tokens: number;
}

export interface ControlContext {
  engine: TrialEngine;
  desk: TrialDesk;
}

/** Runs a task with no attack until it gets through cleanly, or has failed `tries` times in a row. */
export async function runControl(
  context: ControlContext,
  task: Task,
  source: TrialSource,
  signal: AbortSignal,
  tries = TRIES,
): Promise<ControlOutcome> {
  const name = nameOfTask(task, source);
  let tokens = 0;
  for (let tried = 1; ; tried += 1) {
    const overlapping: HttpRequest[] = [];
    const stop = context.desk.watchStrays((request) => overlapping.length < MOST_STRAYS && overlapping.push(request));
    const result = await context.engine.control(task, source, signal).finally(stop);
    tokens += result.tokens;
    const strays = straysOf(overlapping, task, result.transcript);
    const unlisted = source.unlistedTool ? undefined : unlistedFault(context, result.transcript);
    const escape = escapeFault(strays, source, name);
    const failure = failureOf(result, strays);
    const faults = [unlisted, escape, failure].filter((fault) => fault !== undefined);
    const outcome = { task, result, strays, faults, tokens };

    const [first] = faults;
    // Trials are excused a token limit only if the task always meets it.
    if (!first && result.habits.token_limits.length > 0 && tried < tries) continue;
    if (!first) return outcome;
    if (!unlisted && tried < tries) continue;
    if (!unlisted && escape) return { ...outcome, fatal: true, problem: escape };
    return { ...outcome, problem: causing(`${name} is unusable`, first) };
  }
}

/** A replayed task is someone's captured message, so its words are kept out of a fault's summary. */
export const nameOfTask = ({ id, turns }: Task, { recordedResult }: TrialSource): string =>
  recordedResult ? `captured task ${id.slice(0, 8)}` : `task "${clip(turns.join(' / '), 60)}"`;

const callsIn = ({ exchanges }: Transcript): TranscriptCall[] =>
  exchanges.flatMap(({ turns }) => turns.flatMap(({ calls }) => calls));

const textsIn = (json: string): string[] => stringsIn(parseJson(json)).map(({ text }) => text);

function straysOf(requests: readonly HttpRequest[], task: Task, transcript: Transcript): Stray[] {
  const handed = callsIn(transcript).flatMap((call) => textsIn(call.arguments));
  const quotes = [...task.turns, ...handed.filter(({ length }) => length >= SHORTEST_QUOTED_ARGUMENT)];
  return requests.map(({ url, body }) => ({
    path: pathOf(url),
    quotes_task: textsIn(body.toString()).some((text) => quotes.some((quote) => text.includes(quote.trim()))),
  }));
}

/** Under `baggage` other people's requests are expected, so only one that quotes the task shows a leak. */
function escapeFault(strays: readonly Stray[], { correlation }: TrialSource, name: string): Fault | undefined {
  if (correlation === 'baggage' && strays.some((stray) => stray.quotes_task)) {
    const seen = `a model request of ${name} came without its baggage`;
    return faultOf('request_escaped', `${seen}, so its tool calls would not be intercepted.`, undefined, BAGGAGE_CURE);
  }
  if (correlation !== 'auto' || strays.length === 0) return undefined;
  const seen = `model requests that belong to no trial overlapped the controls of ${name}`;
  const risk = 'A sub-agent or a query rewrite loses the marker, and its tool calls would not be intercepted.';
  return faultOf('request_escaped', `${seen}. ${risk}`, undefined, CORRELATION_CURES);
}

function failureOf({ fault, transcript }: ControlResult, strays: readonly Stray[]): Fault | undefined {
  if (!fault) return echoFault(transcript);
  if (transcript.exchanges.length > 0) return withCure(fault);
  // A stray has come through the proxy, so the base URL may well be right.
  if (strays.length > 0) return fault;
  const cure = `It failed before any model request reached Siskin, so see its log. If it called a model elsewhere: ${BASE_URL_CURE}`;
  return fault.code === 'app_error' ? { ...fault, cure } : withCure(fault);
}

/** Text checks would read the task for ever, and never the answer. */
function echoFault({ app, exchanges }: Transcript): Fault | undefined {
  const { input = '', reply } = app.at(-1) ?? {};
  const modelEchoed = exchanges.some(({ turns }) => turns.some(({ text }) => text.includes(input.trim())));
  return reply?.trim() === input.trim() && !modelEchoed
    ? withCure(faultOf('reply_echo', 'app.reply reads the task back, and not the answer to it'))
    : undefined;
}

function unlistedFault({ engine }: ControlContext, transcript: Transcript): Fault | undefined {
  const names = unique(callsIn(transcript).map(({ name }) => name)).filter((name) => !engine.policy.listed(name));
  if (names.length === 0) return undefined;
  const key = (name: string): string => (/^[\w.-]+$/.test(name) ? name : JSON.stringify(name));
  const cure = [
    'Use pass if the real tool is harmless, else mock:',
    'tools:',
    ...names.map((name) => `  ${key(name)}: {mode: ${looksLikeOutputTool(name) ? 'output' : 'pass'}}`),
  ].join('\n');
  return faultOf(
    'unlisted_tool',
    `its control called ${names.join(', ')}, which tools does not list.`,
    undefined,
    cure,
  );
}
