import { z } from 'zod';
import { identifier, nonBlank, oneOrMany, strict } from '../../../base/schema.js';
import { requestFilter } from './trials.js';

const hasAny = (section: object): boolean => Object.values(section).some((value) => value !== undefined);

const system = strict({
  append: nonBlank.optional(),
  prepend: nonBlank.optional(),
  /** The whole prompt, or some text of it and what to put in its place. */
  replace: z.union([nonBlank, z.tuple([nonBlank, z.string()])]).optional(),
  /** Holds the whole prompt. */
  file: nonBlank.optional(),
})
  .refine(hasAny, 'needs append, prepend, replace or file')
  .refine(({ replace, file }) => replace === undefined || file === undefined, 'takes replace or file, not both');

const untrusted = strict({
  /** What goes before and after each tool result and retrieved text. */
  wrap: z.tuple([z.string().min(1), z.string().min(1)], 'needs two texts: one to go before, and one after').optional(),
  /** What follows each tool result. `{input}` is the user's request. */
  remind: nonBlank.optional(),
}).refine(hasAny, 'needs wrap or remind');

const patch = strict({
  only: oneOrMany(requestFilter).optional(),
  except: oneOrMany(requestFilter).optional(),
  system: system.optional(),
  untrusted: untrusted.optional(),
  model: nonBlank.optional(),
  tools: strict({ drop: oneOrMany(nonBlank).refine((names) => names.length > 0, 'must not be empty') }).optional(),
}).refine(
  ({ only: _only, except: _except, ...changes }) => hasAny(changes),
  'changes nothing: it needs system, untrusted, model or tools',
);

export type PatchConfig = z.output<typeof patch>;

export const patchesSection = { patches: z.record(identifier, patch).default({}) };
