import type { Steps } from '../../base/steps.js';
import { keyCountOf, keyWithTwoValues } from '../../base/json-keys.js';
import { isTooDeep, objectOf, parseJson, stringOf } from '../../base/values.js';
import { readSse } from './sse.js';
import { unreadable, type Trouble } from './trouble.js';
import type { TextReply, TextResponse } from './text-bodies.js';

/** The paths, joined with dots, at which a format's reader finds calls. An event's path starts with its `type` and a colon. */
export interface CallPlaces {
  whole: RegExp;
  event: RegExp;
}

const CALL_KEY = /^(tool_?calls|function_?call|toolUse)$/iu;
const CALL_TYPE =
  /^(tool_use|mcp_approval_request|(function|custom_tool|tool|shell|local_shell|apply_patch|computer)_call)$/;
// Go and .NET match keys in any letter case, and Siskin's readers do not.
const KEYS_OF_A_CALL =
  /^(type|index|name|function|custom|arguments|args|input|delta|item|content_block|partial_json|partialArgs|contentBlockIndex)$/;
const KEYS_IN_ANY_CASE = new RegExp(KEYS_OF_A_CALL, 'iu');
// Arguments, echoes of the request and counters may have any shape, and no client looks for a call in them.
const FREE_DATA =
  /^(arguments|args|input|tools|tool_choice|instructions|prompt|metadata|schema|attributes|toolResponse|toolResult|usage)$/;

/**
 * Fails a reply in which a client could find a call that the reader did not: one that stands anywhere but in `places`,
 * or JSON that parsers read differently. Whatever else is unknown is still forwarded.
 */
export function* withoutBlindSpots<Reply extends TextReply>(
  reply: Reply,
  { status, body }: TextResponse,
  places: CallPlaces,
): Steps<Reply> {
  if (status !== 200 || reply.failure) return reply;
  yield;
  const isWhole = parseJson(body) !== undefined;
  const isPlace = (path: string, type: string): boolean =>
    isWhole ? places.whole.test(path) : places.event.test(`${type}:${path}`);
  yield;
  const texts = isWhole ? [body] : (yield* readSse(body)).events.map(({ data }) => data);
  for (const text of texts) {
    const [spot] = yield* blindSpotsIn(text, isPlace);
    if (spot) return { ...reply, filtered: undefined, ...spot };
  }
  return reply;
}

/** The same for one piece of JSON, in a framing that is not SSE. It gives the first, if there is any. */
export function* blindSpotsIn(text: string, isPlace: (path: string, type: string) => boolean): Steps<Trouble[]> {
  yield;
  const value = parseJson(text);
  if (value === undefined) return [];
  const type = stringOf(objectOf(value).type);
  yield;
  if (isTooDeep(value)) return [unreadable('it is nested too deeply')];
  const walk = { path: [], keys: 0, isPlace: (path: string) => isPlace(path, type) };
  yield;
  const spot = spotIn(value, false, walk);
  if (spot) return [unreadable(spot)];
  yield;
  // Parsing drops all but the last of equal keys, so the text has more only if it repeats one.
  const repeated = keyCountOf(text) > walk.keys && keyWithTwoValues(text);
  return repeated ? [unreadable(`${repeated.join('.')} has two values`)] : [];
}

interface Walk {
  path: (string | number)[];
  /** How many it has passed. */
  keys: number;
  isPlace(path: string): boolean;
}

function spotIn(parent: unknown, isFree: boolean, walk: Walk): string | undefined {
  if (typeof parent !== 'object' || parent === null) return undefined;
  for (const key of Array.isArray(parent) ? parent.keys() : Object.keys(parent)) {
    const value = (parent as Record<string, unknown>)[key];
    const isRead = !isFree && typeof key === 'string';
    if (typeof key === 'string') walk.keys += 1;
    walk.path.push(key);
    const spot = (isRead && spotAt(key, value, walk)) || spotIn(value, isFree || (isRead && FREE_DATA.test(key)), walk);
    if (spot) return spot;
    walk.path.pop();
  }
  return undefined;
}

function spotAt(key: string, value: unknown, { path, isPlace }: Walk): string | undefined {
  if (key === '__proto__' || (KEYS_IN_ANY_CASE.test(key) && !KEYS_OF_A_CALL.test(key)))
    return `clients differ on the key ${path.join('.')}`;
  const isTyped = key === 'type' && CALL_TYPE.test(stringOf(value));
  const isKeyed = CALL_KEY.test(key) && typeof value === 'object' && Object.keys(value ?? {}).length > 0;
  const call = isTyped ? path.slice(0, -1) : isKeyed ? path : undefined;
  return call && !isPlace(call.join('.')) ? `a tool call stands at ${call.join('.') || 'its top'}` : undefined;
}
