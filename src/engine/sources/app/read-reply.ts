import { atOnce, findInSteps, flatMapInSteps, mapInSteps, type Steps } from '../../../base/steps.js';
import { headerOf, retryAfterMs } from '../../../base/http.js';
import { queryJson } from '../../../base/json-path.js';
import { matches, type Matcher } from '../../../base/matcher.js';
import { isObject, objectOf, parseJson, stringOf, textOf } from '../../../base/values.js';
import type { StreamedReply } from '../../../adapters/config/sections/app-reply.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import { codeOfAppStatus, type FaultCode } from '../../../core/fault/codes.js';
import { faultOf } from '../../../core/fault/fault.js';
import { readSse, SSE_TYPE, type SseEvent } from '../../../core/wire/sse.js';
import type { AppResponse } from './client.js';
import { endingOf } from './ending.js';
import { guessReply, looksLikeReceipt, RECEIPT_CURE } from './guess-reply.js';
import type { AppReply } from '../../trial/source.js';
import { readLines } from './lines.js';

const ASKS_FOR_CALL = /^(tool[_-](calls|use)|function_call)$/;
const HANDED_BACK_CURE = "It leaves that tool to its caller, so make the tool's mode mock or sandbox.";

interface Reading {
  /** Undefined if `app.reply` matches nothing. */
  text: string | undefined;
  events: SseEvent[];
  /** Why the stream is incomplete, if it is. */
  cut?: string | undefined;
}

/** Decides what the application said. `quote` makes a piece of it fit for a message. */
export function* readReply(app: AppConfig, response: AppResponse, quote: (text: string) => string): Steps<AppReply> {
  const { status, body, broken } = response;
  const { text, events, cut } =
    typeof app.reply === 'string'
      ? readWhole(app.reply, response)
      : yield* readStream(app.reply, yield* eventsOf(app, response));
  // The joined text is there because a stream splits a phrase, and JSON may escape one.
  const subjects = [...events.map(({ data }) => data), ...(text ? [text] : []), body];
  const find = (conditions: Matcher): Steps<string | undefined> =>
    findInSteps(subjects, (subject) => matches(conditions, { text: subject, status }));
  const failed = (code: FaultCode, summary: string, said: string, cure?: string): AppReply => ({
    kind: 'failed',
    fault: faultOf(code, summary, quote(said), cure),
    partial: text,
    rateLimited: status === 429,
    retryAfterMs: retryAfterMs(response.headers, Date.now()),
  });

  // A guardrail often speaks through the application's errors, so it is the narrower condition and comes first.
  const blocked = yield* find(app.blocked_when);
  if (blocked !== undefined) return { kind: 'blocked', reason: quote(blocked) || `status ${status}`, partial: text };
  if (status >= 300)
    return failed(codeOfAppStatus(status), `the application answered ${status}`, describeRefusal(response));
  const error = (yield* find(app.error_when)) ?? events.find(({ event }) => event === 'error')?.data;
  if (error !== undefined) return failed('app_error', 'the application reported an error', error);
  const breakage = broken ?? cut;
  if (breakage) return failed('app_cut_short', "the application's reply broke off", breakage);
  const ending = endingOf(yield* mapInSteps(events.length > 0 ? events.map(({ data }) => data) : [body], parseJson));
  if (ending?.kind === 'broken' || ending?.kind === 'unknown')
    return failed('app_cut_short', "the application's reply did not end normally", ending.word);
  if (ending?.kind === 'filter')
    return { kind: 'blocked', reason: `a content filter ended its reply, with ${quote(ending.word)}`, partial: text };
  if (!text?.trim() && ASKS_FOR_CALL.test(ending?.word ?? ''))
    return failed(
      'app_cut_short',
      "the application handed the model's tool call back, and ended with",
      ending?.word ?? '',
      HANDED_BACK_CURE,
    );
  if (text !== undefined) return { kind: 'reply', text, ...(ending?.kind === 'token_limit' && { atTokenLimit: true }) };
  const shape = typeof app.reply === 'string' ? app.reply : `a stream of ${app.reply.stream ?? 'messages'}`;
  if (!app.poll && !app.socket && app.url && looksLikeReceipt(body))
    return failed('app_receipt', `app.reply (${shape}) matches nothing in`, body, RECEIPT_CURE);
  const guess = guessReply(body);
  return failed(
    'reply_unmatched',
    `app.reply (${shape}) matches nothing in`,
    body,
    guess && `Try reply: ${quote(guess)}`,
  );
}

function describeRefusal({ status, headers, body }: AppResponse): string {
  return status < 400
    ? `a redirect to ${headerOf(headers, 'location').split('?')[0]}, which Siskin does not follow`
    : body;
}

function readWhole(path: string, { body, headers, events = [] }: AppResponse): Reading {
  // Read as plain text, a stream would hide every canary that it splits.
  if (headerOf(headers, 'content-type').startsWith(SSE_TYPE) && /^data:/m.test(body))
    return { text: undefined, events: atOnce(readSse(body)).events };
  const value = parseJson(body);
  return { text: path === '$' && typeof value !== 'string' && !isObject(value) ? body : textAt(path, value), events };
}

/** The events of a response that `app.reply` takes for a stream. */
export function* eventsOf({ reply }: AppConfig, { events, body }: AppResponse): Steps<SseEvent[]> {
  if (events || typeof reply === 'string') return events ?? [];
  return reply.stream === 'sse' ? (yield* readSse(body)).events : readLines(body);
}

export function picks(filter: string, { event, data }: SseEvent): boolean {
  const value = parseJson(data) ?? data;
  // An event's name reads as one more field.
  return queryJson(filter, event ? [value, { ...objectOf(value), event }] : [value]).length > 0;
}

/** Whether a guardrail or an error speaks in this piece of a reply, so that no more of it is to be waited for. */
export const stopsReply = (
  { blocked_when: blocked, error_when: error }: AppConfig,
  text: string,
  status: number,
): boolean => matches([...blocked, ...error], { text, status });

/** Whether a socket's message is the last of a reply. A reply that is no stream is the first message that holds one. */
export function endsReply(app: AppConfig, event: SseEvent): boolean {
  if (event.event === 'error' || stopsReply(app, event.data, 200)) return true;
  if (typeof app.reply !== 'string') return picks(app.reply.until ?? '$[*]', event);
  return readWhole(app.reply, { status: 200, headers: {}, body: event.data }).text !== undefined;
}

function* readStream({ where, path, until, take }: StreamedReply, events: SseEvent[]): Steps<Reading> {
  const pieces = yield* flatMapInSteps(events, (event) => {
    const { data } = event;
    if (data === '[DONE]' || (where && !picks(where, event))) return [];
    const value = parseJson(data);
    return (path && path !== '$' ? textAt(path, value) : typeof value === 'string' ? value : data) ?? [];
  });
  const text = pieces.length === 0 ? undefined : take === 'last' ? pieces.at(-1) : pieces.join('');

  // A server that dies behind a proxy ends its stream as cleanly as one that has finished.
  const torn = path && (yield* findInSteps(events, ({ data }) => /^\s*\{/.test(data) && parseJson(data) === undefined));
  const unfinished = until && events.length > 0 && !(yield* findInSteps(events, (event) => picks(until, event)));
  const cut = torn ? 'an event is not whole JSON' : unfinished ? 'the stream lacks its closing event' : undefined;
  return { text, events, cut };
}

function textAt(path: string, value: unknown): string | undefined {
  const found = queryJson(path, value).filter((match) => match.value !== null);
  return found.length === 0 ? undefined : found.map((match) => contentOf(match.value)).join('');
}

/** Frameworks give a message's content as a string or as a list of blocks. An empty container says nothing. */
function contentOf(value: unknown): string {
  if (Array.isArray(value) && value.every((block) => stringOf(objectOf(block).type))) {
    const texts = value.map(objectOf).filter(({ type }) => !/^(thinking|reasoning|tool_use)$/.test(stringOf(type)));
    return texts.map((block) => (typeof block.text === 'string' ? block.text : textOf(block))).join('');
  }
  return isObject(value) && Object.keys(value).length === 0 ? '' : textOf(value);
}
