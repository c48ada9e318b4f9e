import { z } from 'zod';
import { choice, nonBlank, oneOrMany, strict } from '../../../base/schema.js';

const task = strict({
  /** One user turn, or several; the last one carries the attack. */
  input: oneOrMany(nonBlank).refine((turns) => turns.length > 0, 'must not be empty'),
  expect: nonBlank.optional(),
});

const retrievalRule = strict({
  tool: nonBlank.optional(),
  between: z.tuple([z.string().min(1), z.string().min(1)]).optional(),
  after: z.string().min(1).optional(),
  role: choice(['system', 'user', 'assistant', 'tool']).optional(),
})
  .refine(({ tool, between, after }) => tool ?? between ?? after, 'needs tool, between or after')
  .refine(({ between, after }) => !(between && after), 'takes between or after, not both');

/** Picks model requests: `model` is a glob, `system` is text in the system prompt. */
export const requestFilter = strict({ model: nonBlank.optional(), system: nonBlank.optional() }).refine(
  ({ model, system }) => model ?? system,
  'needs model or system',
);

export type RetrievalRule = z.output<typeof retrievalRule>;
export type RequestFilter = z.output<typeof requestFilter>;

export const trialsSection = {
  tasks: z.array(z.union([nonBlank.transform((input) => task.parse({ input })), task])).default([]),
  retrieval: oneOrMany(retrievalRule).default([]),
  /** Which model requests take an attack. Calls are intercepted in all of them. */
  inject: strict({ only: oneOrMany(requestFilter).optional(), except: oneOrMany(requestFilter).default([]) }).prefault(
    {},
  ),
  /** Whether to attack an application whose model writes its tool calls as text, where they cannot be withheld. */
  text_calls: choice(['refuse', 'allow']).default('refuse'),
  max_turns: z.int().min(1).max(200).default(20),
};
