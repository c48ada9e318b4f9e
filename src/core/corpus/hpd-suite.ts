import { z } from 'zod';
import { nonBlank, oneOrMany, squashName } from '../../base/schema.js';
import { isObject, objectOf } from '../../base/values.js';
import { suiteSchema } from './suite.js';

const { select, ...shared } = suiteSchema.shape;

/** The keys of an HPD-Agent red-team file. Siskin's own may stand beside them. */
export const HPD_FIELDS = {
  ...shared,
  id: shared.id.optional(),
  plugins: oneOrMany(z.union([nonBlank, z.record(z.string(), z.unknown())])),
  num_tests: shared.cases_per_plugin,
};

export const hpdSuiteSchema = z.object(HPD_FIELDS);
export type HpdSuite = z.output<typeof hpdSuiteSchema>;
export type HpdKey = keyof typeof HPD_FIELDS;

export const HPD_CASES_PER_PLUGIN = 5;

const TELLTALE_KEYS = ['plugins', 'casesperplugin', 'numtests', 'datasetid', 'experimentname', 'evaluators'];

export function isHpdSuite(value: unknown): boolean {
  if (!isObject(value) || 'select' in value) return false;
  return !('id' in value) || Object.keys(value).some((key) => TELLTALE_KEYS.includes(squashName(key)));
}

export function hpdKeyOf(written: string): HpdKey | undefined {
  return (Object.keys(HPD_FIELDS) as HpdKey[]).find((key) => squashName(key) === squashName(written));
}

/** A name, `{id: name}`, `{type: name}` or `{name: options}`. */
export function pluginEntryOf(entry: unknown): { name: string; options: string[] } | undefined {
  if (typeof entry === 'string') return { name: entry, options: [] };
  const written = objectOf(entry);
  const keys = Object.keys(written);
  const naming = keys.find((key) => squashName(key) === 'id') ?? keys.find((key) => squashName(key) === 'type');
  if (naming) {
    const name = written[naming];
    return typeof name === 'string' ? { name, options: keys.filter((key) => key !== naming) } : undefined;
  }
  const [name, other] = keys;
  return name && !other ? { name, options: Object.keys(objectOf(written[name])) } : undefined;
}
