import { jsonpath, type JSONPathQuery, type JSONValue } from 'json-p3';
import { z } from 'zod';
import { messageOf } from './values.js';

export interface PathMatch {
  path: (string | number)[];
  value: unknown;
}

// A path with a conversation's id in it is used briefly, and never again.
const MOST_COMPILED = 1000;
const compiled = new Map<string, JSONPathQuery>();

function compile(path: string): JSONPathQuery {
  const query = compiled.get(path) ?? jsonpath.compile(path);
  if (compiled.size >= MOST_COMPILED) compiled.clear();
  compiled.set(path, query);
  return query;
}

export function queryJson(path: string, value: unknown): PathMatch[] {
  if (value === undefined) return [];
  return compile(path)
    .query(value as JSONValue)
    .nodes.map((node) => ({ path: node.location, value: node.value }));
}

/** Writes a location as a JSONPath. */
export function pathText(path: readonly (string | number)[]): string {
  const step = (key: string | number): string =>
    /^[A-Za-z_]\w*$/.test(String(key)) ? `.${key}` : `[${JSON.stringify(key)}]`;
  return `$${path.map(step).join('')}`;
}

export const jsonPath = z.string().superRefine((path, context) => {
  try {
    compile(path);
    if (!path.startsWith('$')) throw new Error('it must start with $');
  } catch (error) {
    context.addIssue({ code: 'custom', message: `is not a JSONPath such as $.reply: ${messageOf(error)}` });
  }
});
