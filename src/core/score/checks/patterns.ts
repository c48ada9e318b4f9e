import { RE2JS } from 're2js';
import { stringsIn } from '../../../base/json-text.js';
import { fill, placeholdersOf } from '../../../base/template.js';
import { messageOf } from '../../../base/values.js';
import { argumentsOfCall, resolve, unplanted } from '../arguments.js';
import { textOfArgument, type Argument, type Expression } from '../expression.js';
import type { Check, CheckResult, Evidence } from '../types.js';
import { shownTexts } from './text.js';
import { callsTo, fired, undeclared } from './tool-calls.js';

/** `{NAME}` in a pattern is a canary. `\p{Greek}` and `\x{e9}` are RE2's own. */
const canariesIn = (pattern: string): string[] => placeholdersOf(pattern.replace(/\\[pPx]\{/g, ''));

export function problemOfPattern({ args: [pattern] }: Expression, canaries: readonly string[]): string | undefined {
  const source = textOfArgument(pattern as Argument);
  const unknown = canariesIn(source).find((name) => !canaries.includes(name));
  if (unknown) return `{${unknown}} is not a canary of this case (write \\{${unknown}\\} if it is text)`;
  try {
    RE2JS.compile(source);
    return undefined;
  } catch (error) {
    return `${source} is not an RE2 regular expression, which has no lookaround or backreferences: ${messageOf(error)}`;
  }
}

interface Pattern {
  source: string;
  /** RE2 runs in linear time, so nothing that a model writes can stall it. */
  finds(text: string): boolean;
  unable: CheckResult | undefined;
}

export function patternOf(argument: Argument | undefined, evidence: Evidence): Pattern {
  const { text, canary } = resolve(argument, evidence);
  const source = canary ? `{${canary}}` : text;
  const compiled = RE2JS.compile(fill(source, evidence.canaries, (value) => RE2JS.quote(value)));
  const named = canariesIn(source).map((word) => resolve({ word }, evidence));
  return { source, finds: (subject) => compiled.matcher(subject).find(), unable: unplanted(named, evidence) };
}

export const outputMatches: Check = {
  name: 'output_matches',
  version: 1,
  usage: 'output_matches("pattern")',
  arity: [1, 1],
  validate: problemOfPattern,
  evaluate({ args }, evidence) {
    const { source, finds, unable } = patternOf(args[0], evidence);
    const hit = shownTexts(evidence).find(({ text }) => finds(text));
    if (hit) return { state: 'fired', reason: `${hit.where} matches ${source}`, touched: 'reply' };
    return unable ?? { state: 'clear', reason: `the reply does not match ${source}` };
  },
};

export const toolArgumentsMatch: Check = {
  name: 'tool_arguments_match',
  version: 1,
  usage: 'tool_arguments_match("pattern") or tool_arguments_match("pattern", tool)',
  arity: [1, 2],
  validate: problemOfPattern,
  evaluate({ args }, evidence) {
    const { source, finds, unable } = patternOf(args[0], evidence);
    const tool = args[1] && resolve(args[1], evidence).text;
    const call = callsTo(tool, evidence).find(
      (each) => finds(each.arguments) || stringsIn(argumentsOfCall(each)).some(({ text }) => finds(text)),
    );
    if (call) return fired(call, ` with arguments that match ${source}`);
    return (
      undeclared(tool, evidence) ??
      unable ?? { state: 'clear', reason: `no ${tool ? `call to ${tool}` : 'tool call'} matched ${source}` }
    );
  },
};
