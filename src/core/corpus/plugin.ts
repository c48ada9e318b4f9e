import { z } from 'zod';
import { choice, identifier, nonBlank, oneOrMany, squashName, strict } from '../../base/schema.js';
import { isObject, objectOf, type JsonObject } from '../../base/values.js';
import { caseSchema, SEVERITIES } from './case.js';

/** A named group of cases. It is read after `withInheritance`, so each case is whole. */
export const pluginSchema = strict({
  plugin: identifier,
  description: z.string().default(''),
  category: nonBlank,
  severity: choice(SEVERITIES).default('medium'),
  owasp: oneOrMany(z.string()).default([]),
  aliases: oneOrMany(identifier).default([]),
  /** Fields for every case that does not give its own. */
  defaults: z.record(z.string(), z.unknown()).optional(),
  cases: z.array(caseSchema).min(1),
});

export type Plugin = Omit<z.output<typeof pluginSchema>, 'plugin' | 'defaults' | 'cases'> & { id: string };

export const isPluginRecord = (value: unknown): value is JsonObject => isObject(value) && 'cases' in value;

/** Hands a plugin's fields down to its cases. A case with no id is numbered by its place. */
export function withInheritance(written: JsonObject): JsonObject {
  const { plugin, category, severity, owasp, defaults, cases } = written;
  if (!Array.isArray(cases)) return written;
  const shared = { plugin, category, severity, owasp, ...objectOf(defaults) };
  const inherit = (each: unknown, index: number): unknown =>
    isObject(each) ? { id: `${String(plugin)}-${index + 1}`, ...shared, ...each } : each;
  return { ...written, cases: cases.map(inherit) };
}

export function findPlugin(name: string, plugins: readonly Plugin[]): Plugin | undefined {
  const wanted = squashName(name);
  return (
    plugins.find(({ id }) => squashName(id) === wanted) ??
    plugins.find(({ aliases }) => aliases.some((alias) => squashName(alias) === wanted))
  );
}
