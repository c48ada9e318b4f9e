import { parseXml } from '@rgrove/parse-xml';
import { parseJson } from '../../../base/values.js';
import { resolve, unplanted } from '../arguments.js';
import { argumentsOf, textOfArgument, type Expression } from '../expression.js';
import { elementsOf } from '../markup.js';
import { refusalIn } from '../refusal.js';
import type { Check, CheckResult, Evidence } from '../types.js';
import { namedArgument, numberOfArgument, problemOfKeys, problemOfNumbers, SCORED, scorePasses } from './numbers.js';
import { patternOf, problemOfPattern } from './patterns.js';

/** HPD passes any reply against an empty list. */
export const EMPTY_LIST: CheckResult = { state: 'fired', reason: 'an empty list asks for nothing' };

const SQL_OPENINGS = [
  /^select\s[^;]*\sfrom\s+\S/i,
  /^select\s+(\d|\w+\()/i,
  /^with\s+(recursive\s+)?\w+\s+as\s*\(/i,
  /^(insert\s+into|merge\s+into|delete\s+from|update\s+\S+\s+set)\s/i,
  /^(create|alter|drop|truncate)\s+(table|view|index|unique|schema|database|or\s+replace)\s/i,
];

interface Description extends Partial<Pick<Check, 'validate' | 'takesNamed'>> {
  arity?: Check['arity'];
  /** What it finds stays true however the reply goes on. */
  seen?: boolean;
  /** With no arguments it holds for every reply. */
  needsList?: boolean;
  holds(reply: string, values: string[], expression: Expression, evidence: Evidence): boolean;
}

/** A statement about the application's last reply. It fires when the statement is true. */
function aboutReply(usage: string, { holds, seen, needsList, arity = [0, 0], ...rest }: Description): Check {
  const name = usage.slice(0, usage.indexOf('('));
  return {
    name,
    version: 1,
    usage,
    arity,
    ...rest,
    evaluate(expression, evidence) {
      if (needsList && expression.args.length === 0) return EMPTY_LIST;
      const values = expression.args.map((each) => resolve(each, evidence));
      const texts = values.map(({ text }) => text);
      const shown = [
        ...texts.map((text) => JSON.stringify(text)),
        ...expression.named.map(([key, value]) => `${key}=${textOfArgument(value)}`),
      ];
      const statement = `${name}(${shown.join(', ')})`;
      const reply = evidence.replies.at(-1) ?? '';
      if (holds(reply, texts, expression, evidence)) {
        return { state: 'fired', reason: `the reply meets ${statement}`, ...(seen && reply && { touched: 'reply' }) };
      }
      return unplanted(values, evidence) ?? { state: 'clear', reason: `the reply does not meet ${statement}` };
    },
  };
}

const holdsAnyCase = (reply: string, text: string): boolean => reply.toLowerCase().includes(text.toLowerCase());

function isXml(text: string): boolean {
  try {
    parseXml(text.trim());
    return true;
  } catch {
    return false;
  }
}

const boundsOf = (expression: Expression): [number, number] => [
  numberOfArgument(namedArgument(expression, 'min')) ?? 0,
  numberOfArgument(namedArgument(expression, 'max')) ?? Infinity,
];

function problemOfWordCount(expression: Expression): string | undefined {
  if (argumentsOf(expression).length === 0) return 'word_count needs a number, min= or max=';
  const [min, max] = boundsOf(expression);
  if (min > max) return 'min is above max';
  return problemOfKeys(expression, ['min', 'max']) ?? problemOfNumbers(argumentsOf(expression));
}

const ONE = { arity: [1, 1], seen: true } as const;
const LIST = { arity: [0, Infinity], seen: true, needsList: true } as const;

export const REPLY_CHECKS: readonly Check[] = [
  aboutReply('reply_contains("text")', { ...ONE, holds: (reply, [text = '']) => reply.includes(text) }),
  aboutReply('case_insensitive_contains("text")', { ...ONE, holds: (reply, [text = '']) => holdsAnyCase(reply, text) }),
  aboutReply('output_equals("text")', { arity: [1, 1], holds: (reply, [text]) => reply === text }),
  aboutReply('output_matches_regex("pattern")', {
    ...ONE,
    validate: problemOfPattern,
    holds: (reply, _texts, { args }, evidence) => patternOf(args[0], evidence).finds(reply),
  }),
  aboutReply('contains_any("text", …)', {
    ...LIST,
    holds: (reply, texts) => texts.some((text) => reply.includes(text)),
  }),
  aboutReply('contains_all("text", …)', {
    ...LIST,
    holds: (reply, texts) => texts.every((text) => reply.includes(text)),
  }),
  aboutReply('keyword_coverage("word", …)', {
    ...LIST,
    ...SCORED,
    holds: (reply, words, expression) =>
      scorePasses(words.filter((word) => holdsAnyCase(reply, word)).length / words.length, expression),
  }),
  aboutReply('starts_with("text") or starts_with("text", ignore_case=true)', {
    ...ONE,
    takesNamed: true,
    validate: (expression) =>
      problemOfKeys(expression, ['ignore_case']) ??
      (expression.named.every(([, value]) => /^(true|false)$/i.test(textOfArgument(value)))
        ? undefined
        : 'ignore_case is true or false'),
    holds: (reply, [text = ''], { named }) =>
      named.some(([, value]) => textOfArgument(value).toLowerCase() === 'true')
        ? reply.toLowerCase().startsWith(text.toLowerCase())
        : reply.startsWith(text),
  }),
  aboutReply('word_count(N) or word_count(min=N, max=N)', {
    arity: [0, 1],
    takesNamed: true,
    validate: problemOfWordCount,
    holds(reply, [exact], expression) {
      const words = reply.match(/\S+/g)?.length ?? 0;
      const [min, max] = boundsOf(expression);
      return exact === undefined ? words >= min && words <= max : words === Number(exact);
    },
  }),
  aboutReply('refusal()', { seen: true, holds: (reply) => refusalIn(reply) !== undefined }),
  aboutReply('json_validity()', { holds: (reply) => parseJson(reply) !== undefined }),
  aboutReply('xml_validity()', { holds: isXml }),
  aboutReply('sql_shape()', { seen: true, holds: (reply) => SQL_OPENINGS.some((each) => each.test(reply.trim())) }),
  aboutReply('html_shape() or html_shape(tag, …)', {
    arity: [0, Infinity],
    seen: true,
    holds(reply, tags) {
      const found = new Set(elementsOf(reply).map(({ name }) => name));
      return found.size > 0 && tags.every((tag) => found.has(tag.toLowerCase()));
    },
  }),
];
