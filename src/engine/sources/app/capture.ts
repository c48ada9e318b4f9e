import { parseExactly } from '../../../base/exact-json.js';
import { queryJson } from '../../../base/json-path.js';
import { clip, objectOf, parseJson, textOf } from '../../../base/values.js';
import type { Captures } from '../../../adapters/config/sections/app-requests.js';

export const isNothing = (value: unknown): boolean => (value ?? '') === '';

/** The first value at `path` in any of the texts, which are a body or its events. */
export function valueAt(path: string, texts: readonly string[]): unknown {
  for (const text of texts) {
    const value = queryJson(path, parseExactly(text) ?? text.trim())[0]?.value;
    if (!isNothing(value)) return value;
  }
  return undefined;
}

/** The reply is not quoted: it may hold a token that nothing has named yet. */
export function nothingCaptured(name: string, from: Captures[string], body: string): string {
  const keys = Object.keys(objectOf(parseJson(body))).join(', ');
  return `gave nothing for {${name}} at ${textOf(from)}${keys && `; its reply has ${clip(keys)}`}`;
}
