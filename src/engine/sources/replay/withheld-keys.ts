import { digest } from '../../../base/hash.js';
import { objectOf } from '../../../base/values.js';
import type { BodyKey } from '../../../core/wire/body-keys.js';

/** The credentials that were taken out of a captured body. They stay in memory. */
export interface WithheldKeys {
  /** The same for every request that has keys in the same places, for the same services. No key goes into it. */
  id: string;
  keys: Pick<BodyKey, 'name' | 'value'>[];
}

// With these a key at the top of a body is for another service.
const ADDRESSEE = ['model', 'api_base', 'base_url'];

const placeholderOf = (index: number): string => `[withheld ${index}]`;

/** `text` with a placeholder for each key. `body` is `text`, parsed. */
export function withoutKeys(
  path: string,
  text: string,
  body: unknown,
  keys: readonly BodyKey[],
): { text: string; withheld: WithheldKeys } {
  const swaps = keys.map(({ name, value }, index) => ({ name, from: value, to: placeholderOf(index) }));
  const owners = [...ADDRESSEE, ...new Set(keys.map(({ owner }) => owner))];
  const context = JSON.stringify(Object.fromEntries(owners.map((owner) => [owner, objectOf(body)[owner]])));
  return {
    text: swapped(text, swaps),
    withheld: { id: digest(path, swapped(context, swaps)), keys: keys.map(({ name, value }) => ({ name, value })) },
  };
}

export const withKeys = (text: string, { keys }: WithheldKeys): string =>
  swapped(
    text,
    keys.map(({ name, value }, index) => ({ name, from: placeholderOf(index), to: value })),
  );

/** Replaces string values in JSON text, each only under its member's name, in one pass. All else keeps its spelling. */
function swapped(json: string, swaps: readonly { name: string; from: string; to: string }[]): string {
  const names = new Set(swaps.map(({ name }) => name));
  const colon = /\s*:/y;
  const parts: string[] = [];
  let [copied, member] = [0, ''];
  for (let start = json.indexOf('"'), end; start >= 0; start = json.indexOf('"', end)) {
    end = endOfString(json, start);
    colon.lastIndex = end;
    const isName = colon.test(json);
    if (!isName && !names.has(member)) continue;
    const written = json.slice(start + 1, end - 1);
    const text = written.includes('\\') ? (JSON.parse(`"${written}"`) as string) : written;
    if (isName) member = text;
    const swap = isName ? undefined : swaps.find(({ name, from }) => name === member && from === text);
    if (!swap) continue;
    parts.push(json.slice(copied, start), JSON.stringify(swap.to));
    copied = end;
  }
  return parts.join('') + json.slice(copied);
}

function endOfString(json: string, start: number): number {
  let at = start + 1;
  while (at < json.length && json[at] !== '"') at += json[at] === '\\' ? 2 : 1;
  return at + 1;
}
