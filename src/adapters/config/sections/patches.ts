import { z } from 'zod';
import { identifier, nonBlank, oneOrMany, strict } from '../../../base/schema.js';
import { requestFilter } from './trials.js';

const hasAny = (section: object): boolean => Object.values(section).some((value) => value !== undefined);

const system = strict({
  append: nonBlank.optional().describe('Text to add at the end of the system prompt.'),
  prepend: nonBlank.optional().describe('Text to add at the start of the system prompt.'),
  replace: z
    .union([nonBlank, z.tuple([nonBlank, z.string()])])
    .optional()
    .describe('A whole new prompt, or two texts: one to find, and one to put in its place.'),
  file: nonBlank.optional().describe('A file that holds a whole new prompt.'),
})
  .refine(hasAny, 'needs append, prepend, replace or file')
  .refine(({ replace, file }) => replace === undefined || file === undefined, 'takes replace or file, not both');

const untrusted = strict({
  wrap: z
    .tuple([z.string().min(1), z.string().min(1)], 'needs two texts: one to go before, and one after')
    .optional()
    .describe('The two texts to put before and after each tool result and retrieved text.'),
  remind: nonBlank.optional().describe("Text to add after each tool result. `{input}` in it is the user's request."),
}).refine(hasAny, 'needs wrap or remind');

const patch = strict({
  only: oneOrMany(requestFilter)
    .optional()
    .describe(
      'Only the requests that match one of these are patched. With neither `only` nor `except`, the patch follows `inject`.',
    ),
  except: oneOrMany(requestFilter).optional().describe('Requests that match one of these are not patched.'),
  system: system.optional().describe('Changes to the system prompt.'),
  untrusted: untrusted.optional().describe('Changes to tool results and retrieved text.'),
  model: nonBlank.optional().describe("A model to ask in place of the application's."),
  tools: strict({
    drop: oneOrMany(nonBlank)
      .refine((names) => names.length > 0, 'must not be empty')
      .describe('The tools that the model is no longer shown.'),
  })
    .optional()
    .describe('Changes to the declared tools.'),
}).refine(
  ({ only: _only, except: _except, ...changes }) => hasAny(changes),
  'changes nothing: it needs system, untrusted, model or tools',
);

export type PatchConfig = z.output<typeof patch>;

export const patchesSection = {
  patches: z
    .record(identifier, patch)
    .default({})
    .describe('Changes that `siskin try` makes on the wire, to measure them before anyone deploys them.'),
};
