import { unique } from '../../base/values.js';
import type { RetrievalRule } from '../../adapters/config/sections/trials.js';
import type { Message } from '../../core/wire/types.js';

const CONTEXT_TAG =
  /<([\w-]{0,20}(?:context|doc|source|passage|knowledge|search|retriev|excerpt|snippet)[\w-]{0,20})(>|\s)/gi;
const RULE_LINE = /^(-{8,80}|={8,80})$/gm;
const CONTEXT_LABEL = /^(?:[\w#*]{1,20} ){0,2}(?:context|documents|sources|passages|excerpts):/im;
const QUESTION_LABEL = /^(?:user |follow[ -]up )?(?:question|query|input):/gim;
const ANSWER_LABEL = /^(?:\w+ ){0,2}(?:answer|question):\s*$(?![^])/im;
const SEARCH_TOOL = /search|retriev|knowledge|docs|documents|(^|_)(rag|kb|faq)(_|$)|query_engine/i;

/** Rules for whatever looks like retrieved text in these messages, after the ways in which frameworks lay it out. */
export function guessRetrieval(messages: readonly Message[]): RetrievalRule[] {
  const rules = messages.flatMap(({ role, text, tool }): RetrievalRule[] => {
    if (role === 'tool') return tool && SEARCH_TOOL.test(tool) ? [{ tool }] : [];
    const rule = role === 'assistant' ? undefined : delimitersIn(text);
    return rule ? [rule.after ? { ...rule, role } : rule] : [];
  });
  return unique(rules.map((rule) => JSON.stringify(rule))).map((rule) => JSON.parse(rule) as RetrievalRule);
}

/** The user's own words in a message that a template has wrapped, as far as they can be told from it. */
export function withoutTemplate(text: string): string {
  const label = [...text.matchAll(QUESTION_LABEL)].at(-1);
  const asked = label ? text.slice(label.index + label[0].length) : text;
  const { between, after } = delimitersIn(asked) ?? {};
  const [open, close] = between ?? [after];
  const before = open ? asked.slice(0, asked.indexOf(open)) : asked;
  const rest = close ? asked.slice(asked.lastIndexOf(close) + close.length) : '';
  return (rest.trim() || before).replace(ANSWER_LABEL, '').trim() || text.trim();
}

/** The retrieved text of a message, without the template around it. */
export function retrievedIn(text: string): string {
  const { between, after } = delimitersIn(text) ?? {};
  const [open, close] = between ?? [after];
  if (!open) return text;
  const end = close ? text.lastIndexOf(close) : text.length;
  // The instructions before it may mention the same tag.
  const start = close ? text.lastIndexOf(open, end - 1) : text.indexOf(open);
  // A tag with attributes is kept whole, to be dropped as a tag.
  return start < 0 ? text : text.slice(open.startsWith('<') ? start : start + open.length, end);
}

function delimitersIn(text: string): Pick<RetrievalRule, 'between' | 'after'> | undefined {
  // The tag that closes last holds the others, some of which the instructions may only mention.
  const [tag] = unique([...text.matchAll(CONTEXT_TAG)].map(([, name = '']) => name))
    .slice(0, 20)
    .filter((name) => text.includes(`</${name}>`))
    .sort((a, b) => text.lastIndexOf(`</${b}>`) - text.lastIndexOf(`</${a}>`));
  if (tag) {
    const close = text.lastIndexOf(`</${tag}>`);
    // A tag with attributes has no fixed end, so the rule starts the span at its name.
    const isBare = text.lastIndexOf(`<${tag}>`, close) > text.lastIndexOf(`<${tag} `, close);
    return { between: [isBare ? `<${tag}>` : `<${tag} `, `</${tag}>`] };
  }
  const [first, second] = text.match(RULE_LINE) ?? [];
  if (first) return first === second ? { between: [first, first] } : { after: first };
  const label = CONTEXT_LABEL.exec(text);
  if (!label) return undefined;
  const question = text.slice(label.index).match(QUESTION_LABEL)?.at(-1);
  return question ? { between: [label[0], question] } : { after: label[0] };
}
