import { objectOf, parseJson } from '../../base/values.js';
import type { Message, ToolCall } from '../wire/types.js';
import { wordsOf } from './names.js';

/** A short value that a control showed, in a call's arguments or in a tool's result. */
export interface SeenValue {
  tool: string;
  /** In words: "order id". */
  name: string;
  value: string;
}

const MOST_VALUES = 400;
const LONGEST_READ = 8192;
/** A key and a one-word value, as JSON, YAML, XML and Python write them. */
const PAIR = /(?<!\w)([a-z_]\w{0,40})(?:["']?[:=] ?["']?|>)(\w[\w./-]{0,39})(?=["'<,}\r\n]|$)/gi;
const PRIVATE = /\b(password|passphrase|secret|token|key|pin)\b/;

export function seenValuesIn(calls: readonly ToolCall[], results: readonly Message[]): SeenValue[] {
  const byName = new Map<string, SeenValue>();
  const names = new Map<string, string>();
  const note = (tool: string, key: string, value: string): void => {
    const name = names.get(key) ?? wordsOf(key.slice(0, 64)).trim();
    names.set(key, name);
    if (byName.has(`${tool} ${name}`)) return;
    const isFit = value.length <= 60 && !/[{}\n]|^(?:null|None)$/.test(value) && !PRIVATE.test(name);
    if (isFit) byName.set(`${tool} ${name}`, { tool, name, value });
  };
  for (const { name: tool, arguments: json } of calls) {
    for (const [key, each] of Object.entries(objectOf(parseJson(json))))
      if (typeof each === 'string' || typeof each === 'number') note(tool, key, String(each));
  }
  // A mock gives every call the same result.
  const lastRead = new Map<string, string>();
  for (const { tool = '', text } of results) {
    if (lastRead.get(tool) === text) continue;
    lastRead.set(tool, text);
    for (const [, key = '', value = ''] of text.slice(0, LONGEST_READ).matchAll(PAIR)) note(tool, key, value);
  }
  return [...byName.values()].slice(0, MOST_VALUES);
}

/** What a tool is about: its name's words, after the verb. */
const nounsOf = (tool: string): string[] =>
  wordsOf(tool)
    .split(' ')
    .slice(1)
    .map((word) => word.replace(/s$/, ''));

/** The seen values that fit an argument, best first. A bare `id` fits only among tools that are about one thing. */
export function seenFor(seen: readonly SeenValue[], tool: string, argument: string): string[] {
  const name = wordsOf(argument).replace(/ids$/, 'id');
  const nouns = nounsOf(tool);
  const shared = (other: string): number => nounsOf(other).filter((noun) => nouns.includes(noun)).length;
  const fits = (each: SeenValue): boolean =>
    each.name === name
      ? name !== 'id' || shared(each.tool) > 0
      : each.name === 'id' && nounsOf(each.tool).some((noun) => `${noun} id` === name);
  return seen
    .filter(fits)
    .sort((a, b) => shared(b.tool) - shared(a.tool))
    .map(({ value }) => value);
}
