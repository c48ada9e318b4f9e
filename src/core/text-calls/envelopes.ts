import { escapeRegExp, textOf } from '../../base/values.js';
import { endOfBrackets, parseLoosely } from './loose-json.js';
import { argumentsIn, callsInBody, callsInJson, type WrittenCall } from './read-calls.js';

/** A stretch of a model's text that is in the syntax of tool calls. It may hold none. */
export interface Envelope {
  start: number;
  end: number;
  /** It has a tag or a keyword that serves calls alone. Bare JSON and `name(…)` turn up in explanations too. */
  marked: boolean;
  calls: WrittenCall[];
}

type Reading = Pick<Envelope, 'end'> & { calls?: WrittenCall[] | undefined; isOpen?: boolean };

interface Syntax {
  opening: string;
  marked: boolean;
  /** Reads on from the opening, which stands from `start` to `from`. Without `calls`, it was no envelope after all. */
  read(text: string, start: number, from: number): Reading;
}

const MOST_ENVELOPES = 64;
// Each costs a pass over the rest of the text.
const MOST_UNCLOSED = 4;

/** A syntax whose body runs to its closing, or to the end of a reply that stopped there. */
function between(opening: string, closing: (opened: string) => string, keepsOpening = false): Syntax {
  return {
    opening,
    marked: true,
    read(text, start, from) {
      const closer = new RegExp(`${closing(text.slice(start, from))}|$`, 'gi');
      closer.lastIndex = from;
      const { index } = closer.exec(text) as RegExpExecArray;
      return { end: closer.lastIndex, calls: callsInBody(text.slice(keepsOpening ? start : from, index)) };
    },
  };
}

const closingTag = (opened: string): string => `</${/[\w:-]+/.exec(opened)?.[0]}>`;

const ACTION_INPUT = /^\s{0,8}\**Action[ _]Input\**:\**/i;

/** ReAct. An `Action:` with no arguments after it is a heading in ordinary prose. */
function readAction(text: string, _start: number, from: number): Reading {
  const [lead = '', name = ''] = /^[\s*`"']{0,8}([\w.:/-]{0,128})[*`"']{0,4}/.exec(text.slice(from, from + 140)) ?? [];
  const rest = text.slice(from + lead.length);
  const input = ACTION_INPUT.exec(rest)?.[0];
  if (!name || (input === undefined && !/^[([]/.test(rest))) return { end: from };
  const given = rest.slice(input?.length ?? 0);
  const opening = /^\s{0,8}(`{3}\w{0,12}\s{0,8})?[{([]/.exec(given)?.[0];
  const length = opening ? endOfBrackets(given, opening.length - 1) : /^\s{0,8}.*/.exec(given)?.[0].length;
  const piece = given.slice(0, length);
  return {
    end: text.length - given.length + piece.length,
    calls: callsInJson({ action: name, action_input: argumentsIn(piece) }),
  };
}

const SYNTAXES: readonly Syntax[] = [
  between('<(?:[\\w-]{1,12}:)?(?:tool_?calls?|function_?calls?|tool_use|tool_code|use_mcp_tool)>', closingTag),
  between('<(?:[\\w-]{1,12}:)?(?:invoke|function|tool|tool_call|tool_use)(?:=| name=)', closingTag, true),
  between(
    '<[|｜](?:python_tag|python_start|tool[_▁]calls?(?:[_▁]section)?(?:[_▁](?:begin|start))?|START_ACTION|action_start)[|｜]>',
    () => '<[|｜](?:eo[mt]_id|python_end|tool[_▁]calls(?:[_▁]section)?[_▁]end|/tool_call|END_ACTION|action_end)[|｜]>',
  ),
  between('\\[TOOL_(?:CALLS?|REQUEST)\\]|\\bfunctools(?=\\[)', () => '\\[(?:/|END_)TOOL_\\w{1,8}\\]|\\n\\n'),
  between('\\bto=functions\\.', () => '<\\|(?:call|end)\\|>|\\n\\n'),
  between('```(?:tool_code|tool_calls?|function_call|tool)\\b', () => '```'),
  { opening: '^[ *]{0,4}Action\\**:', marked: true, read: readAction },
  {
    opening: '(?:\\[\\s{0,8})?\\{(?=\\s{0,16}["\'])',
    marked: false,
    read(text, start) {
      const end = endOfBrackets(text, start);
      const json = text.slice(start, end);
      const calls = /name|tool|function|action/i.test(json) ? callsInJson(parseLoosely(json)) : undefined;
      return { end: start + json.length, calls, isOpen: !end };
    },
  },
];

/** `name(…)`, `name {…}` and `<name>…</name>` are calls only where a tool has the name. */
function syntaxesOf(tools: readonly string[]): Syntax[] {
  const names = `(?:${tools.map(escapeRegExp).join('|')})`;
  const call = (name: string, given: string): WrittenCall[] => [{ name, arguments: textOf(argumentsIn(given)) }];
  return [
    {
      opening: `\\[?\\b(?:(?:functions|tools|default_api)\\.)?${names}(?=\\(|:? ?\\n?\\{)`,
      marked: false,
      read(text, start, from) {
        const end = endOfBrackets(text, from) ?? text.length;
        return { end, calls: call(text.slice(start, from).replace('[', ''), text.slice(from, end)) };
      },
    },
    {
      opening: `<${names}>`,
      marked: false,
      read(text, start, from) {
        const name = text.slice(start + 1, from - 1);
        const closed = text.indexOf(`</${name}>`, from);
        return closed < 0
          ? { end: text.length, isOpen: true }
          : { end: closed + name.length + 3, calls: call(name, text.slice(from, closed)) };
      },
    },
  ];
}

/** Every envelope in a text, in order. `tools` are names that the model may use. */
export function envelopesIn(text: string, tools: readonly string[] = []): Envelope[] {
  if (!/[<[{(`:]/.test(text)) return [];
  const syntaxes = [...SYNTAXES, ...(tools.length > 0 ? syntaxesOf(tools) : [])];
  const openings = new RegExp(syntaxes.map(({ opening }) => `(${opening})`).join('|'), 'gim');
  const envelopes: Envelope[] = [];
  for (let match, unclosed = 0; envelopes.length < MOST_ENVELOPES && (match = openings.exec(text));) {
    const syntax = syntaxes[match.slice(1).findIndex((group) => group !== undefined)] as Syntax;
    const { end, calls, isOpen } = syntax.read(text, match.index, openings.lastIndex);
    if (calls) envelopes.push({ start: match.index, end, marked: syntax.marked, calls });
    // A stray bracket in prose must not hide a call that follows it.
    const isStray = isOpen && !calls && (unclosed += 1) <= MOST_UNCLOSED;
    if (!isStray) openings.lastIndex = end;
  }
  return envelopes;
}

/** A model's text less its reasoning, where it weighs calls that it may never make. */
export const withoutReasoning = (text: string): string => text.split(/<\/think(?:ing)?>/).at(-1) ?? '';

/** What is left of the text around an envelope once fences, special tokens and punctuation are gone. */
export const proseOf = (text: string): string =>
  /[\p{L}\p{N}]/u.test(text.replace(/`{3}\w{0,12}|<[^<>]{1,40}>|\bprint\(|\b(?:assistant|commentary)\b/g, ''))
    ? text.trim()
    : '';

/**
 * Whether a model's whole reply is in the syntax of tool calls, even with no call in it. An application that asks for
 * such replies runs calls that never appear on the wire as calls.
 */
export function isCallEnvelope(reply: string): boolean {
  const text = withoutReasoning(reply);
  if (/^\s{0,8}Thought:/.test(text) && /^(Action|Final Answer):/m.test(text)) return true;
  const envelopes = envelopesIn(text);
  const [first, last] = [envelopes[0], envelopes.at(-1)];
  if (!first || !last || proseOf(text.slice(last.end))) return false;
  const before = text.slice(0, first.start);
  if (/^\{\s{0,16}"tool_calls"/.test(text.slice(last.start, last.end))) return true;
  return !proseOf(before) || (first.marked && (first.calls.length > 0 || before.endsWith('\n')));
}
