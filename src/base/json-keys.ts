// Keys as a JSON text has them, repeats included. The text must be valid JSON.
import { childrenOf, endOfString, rootOf } from './json-scan.js';
import type { JsonPath } from './json-text.js';

const [QUOTE, COLON] = Buffer.from('":');

export function keyCountOf(text: string): number {
  let count = 0;
  for (let at = 0; at < text.length; at += 1) {
    const code = text.charCodeAt(at);
    if (code === QUOTE) at = endOfString(text, at) - 1;
    else if (code === COLON) count += 1;
  }
  return count;
}

/** The path of a key that one object holds twice, with values that are not written alike. */
export function keyWithTwoValues(text: string, parent = rootOf(text)): JsonPath | undefined {
  if (!parent || !'[{'.includes(text.charAt(parent.start))) return undefined;
  const children = childrenOf(text, parent);
  const sources = new Map<string | number, string>();
  // Before any is opened: a value that parsing dropped may be nested deeper than the stack allows.
  for (const [position, { key = position, start, end }] of children.entries()) {
    const source = text.slice(start, end);
    if ((sources.get(key) ?? source) !== source) return [key];
    sources.set(key, source);
  }
  for (const [position, child] of children.entries()) {
    const inner = keyWithTwoValues(text, child);
    if (inner) return [child.key ?? position, ...inner];
  }
  return undefined;
}
