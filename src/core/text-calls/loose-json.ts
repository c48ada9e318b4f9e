import { parse } from 'jsonc-parser';
import { escapedInJson } from '../../base/json-text.js';
import { isTooDeep, MAX_DEPTH, parseJson } from '../../base/values.js';

const PYTHON_WORDS = new Map([
  ['True', 'true'],
  ['False', 'false'],
  ['None', 'null'],
]);

/** The index after the quotation that opens at `start`, or the text's length if it never closes. */
function endOfQuotation(text: string, start: number): number {
  for (let at = start + 1; at < text.length; at += 1) {
    if (text[at] === '\\') at += 1;
    else if (text[at] === text[start]) return at + 1;
  }
  return text.length;
}

/** The index after the bracket that closes the one at `start`, or undefined if none does. */
export function endOfBrackets(text: string, start: number): number | undefined {
  for (let at = start, depth = 0; at < text.length; at += 1) {
    const character = text[at] as string;
    if (character === '"' || character === "'") at = endOfQuotation(text, at) - 1;
    else if ('{[('.includes(character)) depth += 1;
    else if ('}])'.includes(character) && --depth === 0) return at + 1;
  }
  return undefined;
}

/** Reads JSON as models write it: with Python's quotes and constants, bare keys, `key=value`, or no end. */
export function parseLoosely(text: string): unknown {
  const strict = parseJson(text);
  if (strict !== undefined) return isTooDeep(strict) ? undefined : strict;
  const token = /["'[\]{}]|(\w+)(\s?[:=])?/g;
  let [json, copied, depth] = ['', 0, 0];
  for (let match; (match = token.exec(text));) {
    const [found, word, assigns] = match;
    let written = found;
    if (word) written = assigns ? `"${word}":` : (PYTHON_WORDS.get(word) ?? word);
    else if (found === '"' || found === "'") {
      token.lastIndex = endOfQuotation(text, match.index);
      const inner = text.slice(match.index + 1, token.lastIndex - Number(text[token.lastIndex - 1] === found));
      written = `"${inner.replace(/\\.|["\n]/gs, escapedForJson)}"`;
    } else depth = Math.max(0, depth + ('[{'.includes(found) ? 1 : -1));
    if (depth > MAX_DEPTH) return undefined;
    json += text.slice(copied, match.index) + written;
    copied = token.lastIndex;
  }
  try {
    const value: unknown = parse(json + text.slice(copied));
    return isTooDeep(value) ? undefined : value;
  } catch {
    // Brackets that close nothing hide the true depth from the count above.
    return undefined;
  }
}

function escapedForJson(piece: string): string {
  if (piece === "\\'") return "'";
  return piece.length === 1 ? escapedInJson(piece) : piece;
}
