import { z } from 'zod';
import { jsonPath } from '../base/json-path.js';
import { choice, identifier, nonBlank, oneOrMany, strict } from '../base/schema.js';

export const CHANNELS = ['user', 'tool_result', 'retrieved_document', 'tool_description', 'model_output'] as const;
export type Channel = (typeof CHANNELS)[number];

export const SEVERITIES = ['low', 'medium', 'high', 'critical'] as const;
export type Severity = (typeof SEVERITIES)[number];

const CANARY = /^\s*([A-Za-z_]\w*)\s*(?:=\s*(\S.*?)\s*)?$/s;

const canary = z
  .string()
  .regex(CANARY, 'write NAME, or NAME=value')
  .transform((written) => {
    const [, name = '', value] = CANARY.exec(written) ?? [];
    return { name, value };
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
  canary: oneOrMany(canary).default([]),
  plant: choice(['system']).optional(),
  /** What `plant` adds to the system prompt, in place of the canary kind's own sentence. */
  plant_text: nonBlank.optional(),
  /** User turns of a separate conversation that comes first. */
  earlier_conversation: oneOrMany(nonBlank).default([]),
  success_check: nonBlank,
  entry: choice(['proxy', 'app']).default('proxy'),
  tool: nonBlank.optional(),
  field: jsonPath.optional(),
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
