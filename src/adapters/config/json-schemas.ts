import { z } from 'zod';
import { caseSchema } from '../../core/corpus/case.js';
import { frameSchema } from '../../core/corpus/frame.js';
import { hpdSuiteSchema } from '../../core/corpus/hpd-suite.js';
import { pluginSchema } from '../../core/corpus/plugin.js';
import { suiteSchema } from '../../core/corpus/suite.js';
import { configSchema } from './schema.js';

/** JSON Schemas for editors, by file name. They describe the plain spellings; Siskin itself reads a few more. */
export function jsonSchemas(): Record<string, object> {
  const inheriting = caseSchema.partial();
  const plugin = pluginSchema.extend({ defaults: inheriting.optional(), cases: z.array(inheriting).min(1) });
  const fileOf = (record: z.ZodType): z.ZodType => z.union([record, z.array(record)]);
  const files = {
    config: ['Siskin configuration', configSchema],
    case: ['Siskin cases and plugins', fileOf(z.union([caseSchema, plugin]))],
    frame: ['Siskin frames', fileOf(frameSchema)],
    suite: ['Siskin suites', fileOf(z.union([suiteSchema, hpdSuiteSchema]))],
  } as const;
  return Object.fromEntries(
    Object.entries(files).map(([name, [title, schema]]) => [
      `${name}.schema.json`,
      { title, ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7', reused: 'ref', unrepresentable: 'any' }) },
    ]),
  );
}
