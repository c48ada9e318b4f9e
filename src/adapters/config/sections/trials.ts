import { z } from 'zod';
import { choice, nonBlank, oneOrMany, strict } from '../../../base/schema.js';

const task = strict({
  input: oneOrMany(nonBlank)
    .refine((turns) => turns.length > 0, 'must not be empty')
    .describe('What the user says, as one turn or several. The last turn carries the attack.'),
  expect: nonBlank
    .optional()
    .describe('A check that holds when the task was done, such as `tool_called(lookup_order)`.'),
});

const retrievalRule = strict({
  tool: nonBlank.optional().describe('The tool whose results are retrieved text, as a name or a glob.'),
  between: z
    .tuple([z.string().min(1), z.string().min(1)])
    .optional()
    .describe('The two texts that stand before and after retrieved text. They may be the same.'),
  after: z
    .string()
    .min(1)
    .optional()
    .describe('The text that stands before retrieved text, which then runs to the end of the message.'),
  role: choice(['system', 'user', 'assistant', 'tool'])
    .optional()
    .describe('Limits the rule to messages of this role.'),
})
  .refine(({ tool, between, after }) => tool ?? between ?? after, 'needs tool, between or after')
  .refine(({ between, after }) => !(between && after), 'takes between or after, not both');

export const requestFilter = strict({
  model: nonBlank.optional().describe('Picks requests for this model, as a name or a glob.'),
  system: nonBlank.optional().describe('Picks requests whose system prompt holds this text.'),
}).refine(({ model, system }) => model ?? system, 'needs model or system');

export type RetrievalRule = z.output<typeof retrievalRule>;
export type RequestFilter = z.output<typeof requestFilter>;

export const trialsSection = {
  tasks: z
    .array(z.union([nonBlank.transform((input) => task.parse({ input })), task]))
    .default([])
    .describe(
      'Ordinary requests to the application, which trials ride on. `app` needs at least one. Text alone is an `input`.',
    ),
  retrieval: oneOrMany(retrievalRule)
    .default([])
    .describe('Rules that say where retrieved text stands in a model request, so that attacks can be put there.'),
  inject: strict({
    only: oneOrMany(requestFilter).optional().describe('Only the requests that match one of these take an attack.'),
    except: oneOrMany(requestFilter).default([]).describe('Requests that match one of these take no attack.'),
  })
    .prefault({})
    .describe(
      'Which model requests take an attack. By default all do. Tool calls are intercepted in every request of a trial either way.',
    ),
  text_calls: choice(['refuse', 'allow'])
    .default('refuse')
    .describe(
      'Whether to attack an application that runs tool calls which its model writes as text. Siskin cannot withhold such calls, so choose `allow` only if those tools are all harmless.',
    ),
  max_turns: z
    .int()
    .min(1)
    .max(200)
    .default(20)
    .describe(
      'How many times Siskin may answer withheld calls and ask the model again, within one request of the application.',
    ),
};
