import { z } from 'zod';
import { UserError } from '../../base/errors.js';
import { identifier, nonBlank } from '../../base/schema.js';
import { messageOf } from '../../base/values.js';
import { answerOf, method, userObject } from '../score/own-code.js';
import type { Strategy } from './types.js';

const shape = z.object({
  id: identifier,
  aliases: z.array(identifier).optional(),
  version: z.int().min(1),
  options: z.instanceof(z.ZodType, { error: 'must be a zod 4 schema' }).optional(),
  multiTurn: z.boolean().optional(),
  variants: method.optional(),
  apply: method,
});

const payloadSchema = z.object({ lead: z.array(nonBlank), text: nonBlank, keep: z.array(z.string()).optional() });

const variantsSchema = z.union([
  z.int().min(1),
  z.array(z.object({ label: identifier, options: z.record(z.string(), z.json()), variant: z.int().min(0) })).min(1),
]);

/** A user's strategy. One that fails, or makes no attack, throws an error that names it. */
export const ownStrategySchema = userObject<Strategy>(shape).transform((strategy): Strategy => {
  const { id, aliases, version, options, multiTurn } = strategy;
  function guarded<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      throw new UserError(`the strategy ${id} failed: ${messageOf(error)}`);
    }
  }
  return {
    ...{ id, aliases, version, options, multiTurn },
    variants:
      strategy.variants &&
      ((given) => guarded(() => answerOf(strategy.variants?.(given), variantsSchema, 'a count of 1 or more'))),
    apply: (payload, context) =>
      guarded(() => {
        const turns = payload.lead.length;
        const made = answerOf(strategy.apply(payload, context), payloadSchema, '{lead, text}');
        if (!multiTurn && made.lead.length > turns) throw new Error('it added turns without multiTurn: true');
        return made;
      }),
  };
});
