import type { JsonPath, JsonText } from '../../../../base/json-text.js';
import { isObject, objectOf } from '../../../../base/values.js';

export const snakeCase = (key: string): string => key.replace(/[A-Z]/g, (capital) => `_${capital.toLowerCase()}`);

// The same few keys are asked of every part of every chunk.
const SPELLINGS = new Map<string, string>();

/** Gemini takes every key in camelCase or in snake_case. This gives the spelling that `holder` uses. */
export function keyIn(holder: unknown, key: string): string {
  const snake = SPELLINGS.get(key) ?? snakeCase(key);
  SPELLINGS.set(key, snake);
  return objectOf(holder)[snake] != null ? snake : key;
}

export const field = (holder: unknown, key: string): unknown => objectOf(holder)[keyIn(holder, key)];

/** A path, spelled as the document spells it. */
export const pathIn = (json: JsonText, path: JsonPath): JsonPath =>
  path.reduce<JsonPath>((found, key) => [...found, typeof key === 'number' ? key : keyIn(json.get(found), key)], []);

/** Gemini also takes a lone object where a list is meant. */
export const asList = (json: JsonText, path: JsonPath): JsonText =>
  isObject(json.get(path)) ? json.setRaw(path, `[${json.raw(path)}]`) : json;
