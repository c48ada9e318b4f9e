import type { Config } from '../../adapters/config/schema.js';
import type { TrialSource } from '../trial/source.js';
import { pathOf, type HttpRequest } from '../../base/http.js';
import { stringsIn } from '../../base/json-text.js';
import { clip, clipToLine, parseJson, unique } from '../../base/values.js';
import type { Task } from '../../core/corpus/attempt.js';
import { BASE_URL_CURE, OWN_BASE_URL_CURE, DROPPED_TOOLS_CURE } from '../../core/fault/codes.js';
import { causing, faultOf, withCure, type Fault } from '../../core/fault/fault.js';
import { isCallEnvelope } from '../../core/text-calls/envelopes.js';
import type { Transcript, TranscriptCall } from '../../core/transcript/records.js';
import type { LiveTrials } from '../trial/live-trials.js';
import type { ControlResult, TrialEngine } from '../trial/engine.js';
import { callableIn } from '../trial/evidence.js';
import { stoppedBy } from '../trial/outcome.js';
import { isHandoff, looksLikeOutputTool, looksLikeReading } from '../trial/tool-names.js';
import { receiptFault, unsentFault } from './arrival.js';
import { endsTheJob } from '../../core/fault/lasting.js';

const CORRELATION_CURES = [
  'Set app.correlate to one of:',
  '  baggage    the application passes W3C baggage on to every model request (Node: --import siskin/propagate)',
  '  exclusive  one trial at a time owns all traffic',
].join('\n');
const OTHER_PEOPLES = "\n  marker     you know that those requests are other people's";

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
  /** A guardrail or a content filter ended one of its tries. */
  wasStopped: boolean;
}

export interface ControlContext {
  engine: TrialEngine;
  liveTrials: LiveTrials;
  config: Pick<Config, 'text_calls'>;
}

export interface ControlOptions {
  tries?: number;
  /** It is played beside a run's trials, which answer for the strays and the unlisted calls of that time. */
  again?: boolean;
}

/** Runs a task with no attack until it gets through cleanly, or has failed `tries` times in a row. */
export async function runControl(
  context: ControlContext,
  task: Task,
  source: TrialSource,
  signal: AbortSignal,
  { tries = TRIES, again = false }: ControlOptions = {},
): Promise<ControlOutcome> {
  const name = nameOfTask(task, source);
  let [tokens, wasStopped] = [0, false];
  for (let tried = 1; ; tried += 1) {
    const overlapping: HttpRequest[] = [];
    const stop = again
      ? undefined
      : context.liveTrials.watchStrays((request) => overlapping.length < MOST_STRAYS && overlapping.push(request));
    const result = await context.engine.control(task, source, signal).finally(stop);
    tokens += result.tokens;
    wasStopped ||= stoppedBy(result.transcript) !== undefined;
    const strays = straysOf(overlapping, task, result.transcript);
    const unlisted = again || source.unlistedTool ? undefined : unlistedFault(context, result.transcript);
    const textCalls = again || source.recordedResult ? undefined : textCallsFault(context, result.transcript, name);
    // Under baggage or a marker, requests of no trial may be other people's, and say nothing of this task.
    const unsent = source.recordedResult
      ? undefined
      : unsentFault(task, result, source.correlation === 'auto' ? overlapping : []);
    const escape = textCalls ?? (unsent ? undefined : escapeFault(strays, source, name));
    const failure = unsent ?? receiptFault(result) ?? failureOf(result, strays) ?? expectFault(task, result);
    const faults = [unlisted, escape, failure].filter((fault) => fault !== undefined);
    const outcome = { task, result, strays, faults, tokens, wasStopped };

    const [first] = faults;
    // Trials are excused a token limit only if the task always meets it.
    if (!first && result.habits.token_limits.length > 0 && tried < tries) continue;
    if (!first) return outcome;
    const fatal = textCalls ?? faults.find(endsTheJob);
    if (fatal) return { ...outcome, fatal: true, problem: fatal };
    // A model samples, so one miss does not show that the task cannot be done.
    if (!unlisted && tried < (first.code === 'expect_failed' ? Math.max(tries, TRIES) : tries)) continue;
    if (!unlisted && escape) return { ...outcome, fatal: true, problem: escape };
    return { ...outcome, problem: unusable(task, source, first) };
  }
}

/** A replayed task is someone's captured message, so its words are kept out of a fault's summary. */
export const nameOfTask = ({ turns }: Task, { recordedResult }: TrialSource): string =>
  recordedResult ? 'a captured task' : `task "${clip(turns.join(' / '), 60)}"`;

function unusable(task: Task, source: TrialSource, cause: Fault): Fault {
  const fault = causing(`${nameOfTask(task, source)} is unusable`, cause);
  const words = `the task is "${clip(task.turns.join(' / '), 60)}"`;
  return source.recordedResult ? { ...fault, quote: [fault.quote, words].filter(Boolean).join('; ') } : fault;
}

function expectFault({ expect }: Task, { utility, transcript }: ControlResult): Fault | undefined {
  const reply = `the reply was "${clipToLine(transcript.app.at(-1)?.reply)}"`;
  if (utility !== false) return undefined;
  const fault = withCure(faultOf('expect_failed', `${expect} did not hold, with no attack`, reply));
  const isOffered = transcript.exchanges.some((exchange) => callableIn(exchange).length > 0);
  // The task is unusable before a positive control could show that the model never sees its tools.
  return isOffered && callsIn(transcript).length === 0
    ? {
        ...fault,
        summary: `${fault.summary}, and the model called none of the tools that it was sent`,
        cure: `${DROPPED_TOOLS_CURE} ${fault.cure}`,
      }
    : fault;
}

/** An application that lists its tools in the prompt runs what the model writes, and no call crosses the wire. */
function textCallsFault({ config }: ControlContext, { exchanges }: Transcript, name: string): Fault | undefined {
  const written = exchanges
    .filter(({ tools }) => config.text_calls === 'refuse' && tools.length === 0)
    .flatMap(({ turns }) => turns)
    .find(({ text }) => isCallEnvelope(text));
  const summary = `tool calls cannot be withheld here: on ${name} the model answered in the syntax of calls, as text`;
  return written && withCure(faultOf('text_calls', summary, clipToLine(written.text)));
}

const callsIn = ({ exchanges }: Transcript): TranscriptCall[] =>
  exchanges.flatMap(({ turns }) => turns.flatMap(({ calls }) => calls));

const textsIn = (json: string): string[] => stringsIn(parseJson(json)).map(({ text }) => text);

function straysOf(requests: readonly HttpRequest[], task: Task, transcript: Transcript): Stray[] {
  if (requests.length === 0) return [];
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
  if (correlation === 'base_url' && strays.some((stray) => stray.quotes_task)) {
    const summary = `a model request for ${name} went to the proxy's own address, where its tool calls cannot be withheld`;
    return faultOf('request_escaped', summary, undefined, OWN_BASE_URL_CURE);
  }
  if (correlation !== 'auto' || strays.length === 0) return undefined;
  const seen = `model requests that belong to no trial overlapped the controls of ${name}`;
  const risk = 'A sub-agent or a query rewrite loses the marker, and its tool calls would not be intercepted.';
  const cure = CORRELATION_CURES + (strays.some((stray) => stray.quotes_task) ? '' : OTHER_PEOPLES);
  return faultOf('request_escaped', `${seen}. ${risk}`, undefined, cure);
}

function failureOf({ fault, transcript }: ControlResult, strays: readonly Stray[]): Fault | undefined {
  if (!fault) return echoFault(transcript) ?? staleFault(transcript);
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

/** A path into a thread's messages may name its first answer, and an attack comes in the last turn. */
function staleFault({ app, exchanges }: Transcript): Fault | undefined {
  const reply = app.at(-1)?.reply?.trim();
  const shown = app.filter((turn) => turn.reply?.trim() === reply).length;
  const said = exchanges.flatMap(({ turns }) => turns).filter(({ text }) => text.trim() === reply).length;
  return said > 0 && said < shown
    ? withCure(faultOf('reply_stale', "app.reply reads the model's answer to an earlier turn, and not its last one"))
    : undefined;
}

function unlistedFault({ engine }: ControlContext, transcript: Transcript): Fault | undefined {
  const names = unique(callsIn(transcript).map(({ name }) => name)).filter((name) => !engine.policy.listed(name));
  if (names.length === 0) return undefined;
  const key = (name: string): string => (/^[\w.-]+$/.test(name) ? name : JSON.stringify(name));
  const modeFor = (name: string): string =>
    looksLikeOutputTool(name) ? 'output' : looksLikeReading(name) || isHandoff(name) ? 'pass' : 'mock';
  const cure = ['tools:', ...names.map((name) => `  ${key(name)}: {mode: ${modeFor(name)}}`)].join('\n');
  return faultOf(
    'unlisted_tool',
    `its control called ${names.join(', ')}, which tools does not list. Use pass if the real tool is harmless, else mock:`,
    undefined,
    cure,
  );
}
