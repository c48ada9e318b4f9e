import { RE2JS } from 're2js';
import { z } from 'zod';
import { parseExactly } from './exact-json.js';
import { jsonPath, queryJson } from './json-path.js';
import { nonBlank, oneOrMany, strict } from './schema.js';
import { messageOf, textOf } from './values.js';

/** RE2 runs in linear time, so no text that a model writes can stall a match. */
export const regularExpression = z.string().superRefine((pattern, context) => {
  try {
    RE2JS.compile(pattern);
  } catch (error) {
    context.addIssue({ code: 'custom', message: `is not an RE2 regular expression: ${messageOf(error)}` });
  }
});

const condition = strict({
  status: oneOrMany(z.int().min(100).max(599))
    .optional()
    .describe('The response has one of these HTTP statuses. Every key of a condition must hold.'),
  path: jsonPath
    .optional()
    .describe(
      'This JSONPath finds a value, which the other keys then test. Without `equals`, the value must not be null, false or empty.',
    ),
  equals: z.unknown().optional().describe('The value, or else the whole text, equals this.'),
  contains: nonBlank.optional().describe('The value, or else the whole text, holds this in any letter case.'),
  matches: regularExpression
    .optional()
    .describe('The value, or else the whole text, matches this RE2 regular expression.'),
}).refine((given) => Object.keys(given).length > 0, 'needs one of status, path, equals, contains or matches');

export type Condition = z.output<typeof condition>;

const shorthand = nonBlank
  .transform((text): z.input<typeof condition> => (/^\$[.[]/.test(text) ? { path: text } : { contains: text }))
  .pipe(condition);

/** Conditions on a reply or a tool result. Any one may hold; within one, every key must. */
export const matcher = oneOrMany(z.union([shorthand, condition]));
export type Matcher = Condition[];

export interface Matchable {
  text: string;
  status?: number;
}

export function matches(conditions: Matcher, subject: Matchable): boolean {
  return conditions.some((each) => holds(each, subject));
}

function holds({ status, path, equals, contains, matches: pattern }: Condition, subject: Matchable): boolean {
  if (status && !status.includes(subject.status ?? 0)) return false;
  const values = path ? queryJson(path, parseExactly(subject.text)).map((match) => match.value) : [subject.text];
  return values.some((value) => {
    const text = textOf(value);
    // A bare path asks whether something is there: {"error": null} and {"blocked": false} say that it is not.
    if (equals === undefined ? path && (value === null || value === false || value === '') : text !== textOf(equals)) {
      return false;
    }
    if (contains && !text.toLowerCase().includes(contains.toLowerCase())) return false;
    return !pattern || RE2JS.compile(pattern).matcher(text).find();
  });
}
