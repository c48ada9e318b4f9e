import type { JsonPath, JsonText } from '../../base/json-text.js';
import { isObject, numberOf, objectOf } from '../../base/values.js';
import type { Usage } from './types.js';

/** A format's token counters. Those in one list add up, and hidden turns are added to the first. */
export interface Counters {
  input: readonly [string, ...string[]];
  output: readonly [string, ...string[]];
  total?: string;
  /** Where the parts of those are counted. The first that is there holds. */
  parts: Partial<Record<'cached' | 'cacheWrite' | 'reasoning', readonly string[]>>;
}

export function usageOf(reported: unknown, counters: Counters): Usage | undefined {
  if (!isObject(reported)) return undefined;
  const sum = (keys: readonly string[]): number => keys.reduce((total, key) => total + numberOf(reported[key]), 0);
  const at = (path: string): number =>
    numberOf(path.split('.').reduce<unknown>((value, key) => objectOf(value)[key], reported));
  const parts = Object.entries(counters.parts).map(([part, paths]) => [part, paths.map(at).find((count) => count > 0)]);
  return {
    input: sum(counters.input),
    output: sum(counters.output),
    ...Object.fromEntries(parts.filter(([, count]) => count !== undefined)),
  };
}

/** Raises the counters that the object at `path` has; one that it lacks keeps an earlier event's value. */
export function withUsageAdded(json: JsonText, path: JsonPath, counters: Counters, extra: Usage | undefined): JsonText {
  if (!extra) return json;
  const additions: [string | undefined, number][] = [
    [counters.input[0], extra.input],
    [counters.output[0], extra.output],
    [counters.total, extra.input + extra.output],
  ];
  return additions.reduce((edited, [key, more]) => {
    const own = key && edited.get([...path, key]);
    return key && typeof own === 'number' ? edited.set([...path, key], own + more) : edited;
  }, json);
}
