import { isObject, objectOf, textOf } from '../../base/values.js';
import { endOfBrackets, parseLoosely } from './loose-json.js';

/** A call that a model wrote in its text. */
export interface WrittenCall {
  name: string;
  /** JSON, unless the syntax gives the arguments as plain text. */
  arguments: string;
}

const LIST_KEY = /^(tool_?(calls?|uses?)|function_?calls?)$/i;
const NAME_KEY = /^(name|tool|function|action|(tool|function|recipient)_?name)$/i;
const ARGUMENTS_KEY = /^(arguments|args|parameters|params|input|(tool|action|function)_?(input|args|arguments))$/i;
const TOOL_NAME = /^[\w.:/-]{1,128}$/;
// ReAct agents give their answer as one more action.
const ANSWER = /^(final[ _]?answer|finish|none)$/i;

/** The calls in a JSON value, or undefined if it has no call's shape. A list of calls may be empty. */
export function callsInJson(value: unknown): WrittenCall[] | undefined {
  if (Array.isArray(value)) {
    const items = value.map(callsInJson);
    return items.some(Boolean) ? items.flatMap((calls) => calls ?? []) : undefined;
  }
  const entries = Object.entries(objectOf(value));
  const at = (key: RegExp): [string, unknown] | undefined => entries.find(([each]) => key.test(each));
  const list = at(LIST_KEY);
  if (list) return callsInJson(list[1]) ?? [];
  const inner = objectOf(value).function ?? objectOf(value).command;
  if (isObject(inner)) return callsInJson(inner);
  const [nameKey = '', name] = at(NAME_KEY) ?? [];
  const [argumentsKey, given] = at(ARGUMENTS_KEY) ?? [];
  if (typeof name !== 'string') return name === null && /^(tool|function)/i.test(nameKey) ? [] : undefined;
  if (argumentsKey === undefined) {
    // With the arguments beside the name, only the name's key tells a call from other data.
    const rest = Object.fromEntries(entries.filter(([key]) => key !== nameKey));
    return /^(tool|function)/i.test(nameKey) && TOOL_NAME.test(name) ? named(name, rest) : undefined;
  }
  if (ANSWER.test(name)) return [];
  const isData = !argumentsKey.includes('_') && !isObject(given) && !textOf(given).startsWith('{');
  return TOOL_NAME.test(name) && !isData ? named(name, given) : undefined;
}

const named = (name: string, given: unknown): WrittenCall[] =>
  ANSWER.test(name) ? [] : [{ name, arguments: textOf(given ?? {}) }];

// Special tokens, and the words that stand between a syntax's opening and the tool's name.
const PREAMBLE =
  /<[|｜][^<>]{1,40}>|\[(?:ARGS|CALL_ID)\]|<\/?(?:(?:tool_|function_)?name|invoke|tool_calls?)>|\bprint\(|`{3}\w{0,12}|\bfunction(?=<)/g;
const AFTER_NAME = /^\s{0,32}(?:json\s{0,32})?[{(<]/;
const NAME_ATTRIBUTE = /<(?:[\w-]{1,12}:)?(?:invoke|function|tool|tool_call|tool_use)(?:=| name=)["']?([\w.:/-]+)/g;
const ELEMENT =
  /<(?:[\w-]{1,12}:)?parameter(?:=| name=)["']?([\w-]{1,256})[^<>]{0,40}>([^<]*)|<arg_key>([^<]*)<\/arg_key>\s{0,8}<arg_value>([^<]*)|<(\w+)>([^<]*)<\/\5>/g;

/** The calls in a piece of text that is known to be in some call syntax. */
export function callsInBody(body: string): WrittenCall[] {
  const tagged = [...body.matchAll(NAME_ATTRIBUTE)];
  if (tagged.length > 0)
    return tagged.flatMap(({ 0: tag, 1: name = '', index }, place) =>
      named(name, argumentsIn(body.slice(index + tag.length, tagged[place + 1]?.index))),
    );
  const text = body.replace(PREAMBLE, ' ');
  const calls: WrittenCall[] = [];
  const onlyWord = text.trim();
  const start = /\{|[A-Za-z_][\w.:/-]*/g;
  for (let match; (match = start.exec(text));) {
    const isJson = match[0] === '{';
    const rest = text.slice(isJson ? match.index : start.lastIndex);
    const lead = (isJson ? /^\{/ : AFTER_NAME).exec(rest)?.[0];
    if (lead === undefined && onlyWord !== match[0]) continue;
    const piece = rest.slice(0, lead && !lead.endsWith('<') ? endOfBrackets(rest, lead.length - 1) : undefined);
    calls.push(...(isJson ? (callsInJson(parseLoosely(piece)) ?? []) : named(match[0], argumentsIn(piece))));
    start.lastIndex = text.length - rest.length + piece.length;
  }
  return calls;
}

/** Arguments as JSON, as `(key=value)`, as XML elements or as plain text. */
export function argumentsIn(text: string): unknown {
  const elements = [...text.matchAll(ELEMENT)].map((match) => match.slice(1).filter((part) => part !== undefined));
  const opening = text.search(/[{(]/);
  if (elements.length > 0 && (opening < 0 || text.indexOf('<') < opening))
    return Object.fromEntries(elements.map(([key, value = '']) => [key, value.trim()]));
  if (opening < 0) return text.trim() || {};
  const inner = text.slice(opening + 1, (endOfBrackets(text, opening) ?? text.length + 1) - 1).trim();
  const value = parseLoosely(text[opening] === '(' && inner.startsWith('{') ? inner : `{${inner}}`);
  return inner === '' || Object.keys(objectOf(value)).length > 0 ? value : inner;
}
