import type { JsonPath } from '../../base/json-text.js';
import { arrayOf, isObject } from '../../base/values.js';

export interface TextPart {
  text: string;
  path: JsonPath;
  structured?: boolean;
}

/** The strings of a `content` value, which is a string or a list of typed parts. */
export function textParts(content: unknown, path: JsonPath = []): TextPart[] {
  if (typeof content === 'string') return [{ text: content, path }];
  return arrayOf(content).flatMap((part, index) =>
    isObject(part) && typeof part.text === 'string' ? [{ text: part.text, path: [...path, index, 'text'] }] : [],
  );
}

export const joinParts = (parts: readonly { text: string }[], separator = '\n'): string =>
  parts.map((part) => part.text).join(separator);

export const contentText = (content: unknown, separator?: string): string => joinParts(textParts(content), separator);

/** A tool's name within a namespace, toolset or MCP server, so that a rule for one cannot pass another's namesake. */
export const qualified = (group: string, name: string): string => (group && name ? `${group}.${name}` : name);
