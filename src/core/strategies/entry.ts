import { z } from 'zod';
import { UserError } from '../../base/errors.js';
import { nearest, squashName } from '../../base/schema.js';
import { clip, isObject, textOf, type JsonObject } from '../../base/values.js';
import type { StrategyOptions } from './types.js';

export interface Entry {
  name: string;
  /** As written: a one-key entry may hold anything. */
  given: unknown;
}

/** Reads `name`, `{id: name, …options}`, `{type: name, …options}` or `{name: options}`. */
export function readEntry(entry: unknown): Entry {
  if (typeof entry === 'string' && entry.trim()) return { name: entry, given: {} };
  const pairs = isObject(entry) ? Object.entries(entry) : [];
  const [id, type] = ['id', 'type'].map((key) => pairs.find(([each]) => squashName(each) === key));
  const [, name] = id ?? type ?? [];
  if (typeof name === 'string') {
    return { name, given: Object.fromEntries(pairs.filter((pair) => pair !== id && pair !== type)) };
  }
  const [only, second] = pairs;
  if (only && !second && !id && !type) return { name: only[0], given: only[1] };
  throw new UserError(`a strategy is a name, {id: name, …options} or {name: options}, not ${clip(textOf(entry), 60)}`);
}

/** Checks an entry's options. Keys are read in any letter case, with or without `_` and `-`. */
export function readOptions<T extends StrategyOptions>(id: string, given: unknown, schema?: z.ZodType<T>): T {
  const object = schema instanceof z.ZodPipe ? schema.in : schema;
  const known = object instanceof z.ZodObject ? Object.keys(object.shape) : undefined;
  // `best-of-n: 5` would otherwise run three variants, and say nothing.
  if (schema && !isObject(given) && given != null && given !== true) {
    throw new UserError(`${id} takes its options by name, such as {${id}: {${known?.[0] ?? 'option'}: …}}`);
  }
  const options: JsonObject = {};
  for (const [key, value] of Object.entries(isObject(given) ? given : {})) {
    if (!schema) throw new UserError(`${id} takes no options, and was given "${key}"`);
    const name = known ? known.find((each) => squashName(each) === squashName(key)) : key;
    if (!name) throw new UserError(`unknown option "${key}" of ${id}${nearest(key, known ?? [])}`);
    if (!Object.hasOwn(options, name)) options[name] = value;
  }
  if (!schema) return options as T;
  const parsed = schema.safeParse(options);
  if (parsed.success) return parsed.data;
  throw new UserError(
    parsed.error.issues.map(({ path, message }) => `${[id, ...path].join('.')}: ${message}`).join('; '),
  );
}
