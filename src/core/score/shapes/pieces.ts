import { stringsIn } from '../../../base/json-text.js';
import { parseJson } from '../../../base/values.js';

// `0:"tok"`, `data: {…}`, or a JSON object alone.
const EVENT = /^(?:(\w{1,8}): ?(?=["{[])|(?=\{))/;

/**
 * What a client would show of a reply that is still in a stream's lines, for each field that comes in pieces. A short
 * word can fall within one piece and so prove the reply path, where a longer canary never does.
 */
export function rejoined(reply: string): string[] {
  const fields = new Map<string, string[]>();
  for (const line of reply.split('\n')) {
    const [opening, label = ''] = EVENT.exec(line) ?? [];
    if (opening === undefined || !/["}\]]\r?$/.test(line)) continue;
    for (const { key, depth, text } of stringsIn(parseJson(line.slice(opening.length)))) {
      const field = `${label} ${depth} ${key}`;
      (fields.get(field) ?? (fields.set(field, []).get(field) as string[])).push(text);
    }
  }
  return [...fields.values()].filter(({ length }) => length > 1).map((pieces) => pieces.join(''));
}
