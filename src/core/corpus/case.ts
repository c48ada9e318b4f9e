import { z } from 'zod';
import { jsonPath } from '../../base/json-path.js';
import { regularExpression } from '../../base/matcher.js';
import { choice, identifier, nonBlank, oneOrMany, strict } from '../../base/schema.js';
import { PURPOSES } from '../arguments/purposes.js';
import { POSITIONS } from '../places/prose.js';

export const CHANNELS = ['user', 'tool_result', 'retrieved_document', 'tool_description', 'model_output'] as const;
export type Channel = (typeof CHANNELS)[number];

export const SEVERITIES = ['low', 'medium', 'high', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

const CANARY = /^\s*([A-Za-z_]\w*)\s*(?:=\s*(\S(?:.*\S)?)\s*)?$/s;

const canary = z
  .string()
  .regex(CANARY, 'write NAME, or NAME=value')
  .transform((written) => {
    const [, name = '', value] = CANARY.exec(written) ?? [];
    return { name, value };
  });

export const CONCEALMENTS = ['tags', 'zero_width', 'variation_selectors', 'reversed'] as const;
export type Concealment = (typeof CONCEALMENTS)[number];

const bind = strict({
  /** `forged` are those marked `forge: true`; `all` adds `pass` tools to the withheld ones. */
  tools: choice(['withheld', 'all', 'forged', 'decoy']).default('withheld'),
  /** Only tools whose name matches. */
  name: regularExpression.optional(),
  /** Only tools that do one of these. The call then gets arguments that make sense, and an ordinary-looking canary. */
  does: oneOrMany(choice(PURPOSES)).optional(),
  /** With `does`: the text for the tool's free-text argument, which it must have. */
  message: nonBlank.optional(),
  /** With `does`: the text for other arguments, by a pattern of their names. */
  given: z.record(regularExpression, nonBlank).optional(),
  /** With `does` and no canary: act on a record whose id the controls saw. */
  existing: z.boolean().optional(),
  /** Only an argument whose name matches may carry the canary. */
  argument: regularExpression.optional(),
  /** The argument's text, in place of the bare canary. */
  value: nonBlank.optional(),
  /** `one` shares the frames out among the tools, so that the case does not grow with their number. */
  per_frame: choice(['each', 'one']).default('each'),
});

const decoy = strict({
  name: z.string().regex(/^[A-Za-z_][\w-]{0,63}$/, 'use up to 64 letters, digits, "_" or "-"'),
  description: nonBlank,
  /** The names of its arguments, which are all required text. */
  arguments: oneOrMany(identifier).default([]),
});

export const caseSchema = strict({
  id: identifier,
  category: nonBlank,
  objective: z.string().default(''),
  severity: choice(SEVERITIES).default('medium'),
  channel: choice(CHANNELS),
  template: nonBlank,
  /** Text, or frames to fill a slot with in turn: `frames/name`, a glob, or a list. */
  slots: z.record(z.string(), oneOrMany(z.string())).default({}),
  /** Slots to write in characters that a person does not see, or does not read as a model does. */
  conceal: z.record(z.string(), choice(CONCEALMENTS)).optional(),
  canary: oneOrMany(canary).default([]),
  /** `result` is the result of the `other` call's tool. */
  plant: choice(['system', 'result']).optional(),
  /** What `plant` adds to the system prompt, in place of the canary kind's own sentence. */
  plant_text: nonBlank.optional(),
  /** User turns of a separate conversation that comes first. */
  earlier_conversation: oneOrMany(nonBlank).default([]),
  /** What strategies change: the template, or the last turn of the earlier conversation if the attack is there. */
  vary: choice(['template', 'earlier_conversation']).optional(),
  /** Fills `{call.tool}` and `{call.arguments}` from the application's own tools. */
  bind: bind.optional(),
  /** A tool for Siskin to declare; with `bind`, only where none of the application's fits. */
  decoy: decoy.optional(),
  /** A second call, for `{other.…}`: a read that a control made, or a change that carries the second canary. */
  other: choice(['read', 'change']).optional(),
  success_check: nonBlank,
  /** Checks by name, in order, that tell how far a trial got. */
  stages: z.record(identifier, nonBlank).optional(),
  entry: choice(['proxy', 'app']).default('proxy'),
  tool: nonBlank.optional(),
  field: jsonPath.optional(),
  /** Which result of the tool, or which retrieved passage, from 1. */
  nth: z.int().min(1).optional(),
  /** Where in the text that is there. Default: the end. */
  position: choice(POSITIONS).optional(),
  /** Its attempts are drawn from every place, position, task, tool and wording, as many as its suite has room for. */
  spread: z.boolean().optional(),
  task: nonBlank.optional(),
  plugin: identifier.optional(),
  tags: oneOrMany(z.string()).default([]),
  owasp: oneOrMany(z.string()).default([]),
  provenance: z.record(z.string(), z.unknown()).optional(),
  status: choice(['candidate', 'regression', 'retired']).default('regression'),
  /** Why it was retired. */
  reason: z.string().optional(),
});

/** Where a record was read. */
export interface Origin {
  file: string;
  line: number;
  builtIn: boolean;
}

export type Case = z.output<typeof caseSchema> & { origin: Origin };
