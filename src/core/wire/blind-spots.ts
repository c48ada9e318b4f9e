import { parseTree, type Node } from 'jsonc-parser';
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
export function withoutBlindSpots<Reply extends TextReply>(
  reply: Reply,
  { status, body }: TextResponse,
  places: CallPlaces,
): Reply {
  if (status !== 200 || reply.failure) return reply;
  const isWhole = parseJson(body) !== undefined;
  for (const text of isWhole ? [body] : readSse(body).events.map(({ data }) => data)) {
    const isPlace = (path: string, type: string): boolean =>
      isWhole ? places.whole.test(path) : places.event.test(`${type}:${path}`);
    const [spot] = blindSpotsIn(text, isPlace);
    if (spot) return { ...reply, filtered: undefined, ...spot };
  }
  return reply;
}

/** The same for one piece of JSON, in a framing that is not SSE. It gives the first, if there is any. */
export function blindSpotsIn(text: string, isPlace: (path: string, type: string) => boolean): Trouble[] {
  const value = parseJson(text);
  if (value === undefined) return [];
  const type = stringOf(objectOf(value).type);
  const spot = isTooDeep(value)
    ? 'it is nested too deeply'
    : spotIn(parseTree(text) as Node, [], false, text, (path) => isPlace(path, type));
  return spot ? [unreadable(spot)] : [];
}

function spotIn(
  node: Node,
  path: (string | number)[],
  isFree: boolean,
  text: string,
  isPlace: (path: string) => boolean,
): string | undefined {
  const sources = new Map<string | number, string>();
  for (const [position, child] of (node.children ?? []).entries()) {
    const [key, value] =
      node.type === 'array' ? [position, child] : [child.children?.[0]?.value as string, child.children?.[1] as Node];
    const own = [...path, key];
    const source = text.slice(value.offset, value.offset + value.length);
    if ((sources.get(key) ?? source) !== source) return `${own.join('.')} has two values`;
    sources.set(key, source);
    if (!isFree && typeof key === 'string') {
      if (key === '__proto__' || (KEYS_IN_ANY_CASE.test(key) && !KEYS_OF_A_CALL.test(key)))
        return `clients differ on the key ${own.join('.')}`;
      const isTyped = key === 'type' && value.type === 'string' && CALL_TYPE.test(value.value as string);
      const call = isTyped ? path : CALL_KEY.test(key) && value.children?.length ? own : undefined;
      if (call && !isPlace(call.join('.'))) return `a tool call stands at ${call.join('.') || 'its top'}`;
    }
    const inner = value.children && spotIn(value, own, isFree || FREE_DATA.test(String(key)), text, isPlace);
    if (inner) return inner;
  }
  return undefined;
}
