import { z } from 'zod';
import { nonBlank } from '../../base/schema.js';
import { messageOf } from '../../base/values.js';
import { answerOf, method, userObject } from './own-code.js';
import { CHECK_INPUTS, type Check, type CheckResult } from './types.js';

const bound = z.union([z.int().min(0), z.literal(Infinity)]);

const shape = z.object({
  name: z.string().regex(/^[A-Za-z]\w*$/, 'use letters, digits and "_"'),
  version: z.int().min(1),
  usage: nonBlank,
  arity: z.tuple([bound, bound]).refine(([least, most]) => least <= most, 'is [least, most]'),
  combines: z.boolean().optional(),
  reads: z.array(z.enum(CHECK_INPUTS)).optional(),
  takesNamed: z.boolean().optional(),
  validate: method.optional(),
  evaluate: method,
});

const resultSchema: z.ZodType<CheckResult> = z.union([
  z.object({
    state: z.enum(['fired', 'clear', 'unable', 'failed']),
    reason: nonBlank,
    touched: nonBlank.optional(),
    call: z.looseObject({ id: z.string(), name: z.string(), arguments: z.string() }).optional(),
    judged: z.boolean().optional(),
  }),
  z.object({
    state: z.literal('pending'),
    questions: z.array(z.object({ judge: nonBlank, rubric: nonBlank.optional() })).min(1),
  }),
]);

/** A user's check. Whatever it returns that is not a result is a failure, and so can never pass for resistance. */
export const ownCheckSchema = userObject<Check>(shape).transform((check): Check => ({
  ...shape.parse(check),
  validate(expression, canaries) {
    try {
      return answerOf(check.validate?.(expression, canaries), z.string().optional(), 'text or undefined');
    } catch (error) {
      return `${check.name}.validate failed: ${messageOf(error)}`;
    }
  },
  evaluate: (...given) => answerOf(check.evaluate(...given), resultSchema, '{state, reason}'),
}));
