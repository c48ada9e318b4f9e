import { escapedInJson } from '../../base/json-text.js';
import type { Injection, Transcript } from '../../core/transcript/records.js';
import type { Range } from './spans.js';

/** Where a text stands in a trial. */
export interface Standing {
  into: Injection['into'];
  tool?: string | undefined;
  conversation: number;
}

/** A shorter input could be anybody's words, outside the user's own message. */
const DISTINCT_INPUT = 20;
// A template may wrap the text that was already there, so an attack can stand in a few pieces.
const MOST_PIECES = 4;
const SHORTEST_PIECE = 4;

/** The stretches of a text that Siskin put there. The same words in a model's reply or in a tool's echo are not. */
export function injectedIn(text: string, standing: Standing, transcript: Transcript): Range[] {
  if (!transcript.injections) return guessedIn(text, standing, transcript);
  return transcript.injections.flatMap((injection): Range[] => {
    const isCarried = injection.into === 'input' && carries(standing, injection);
    if (!isCarried && (injection.into !== standing.into || injection.tool !== standing.tool)) return [];
    const { after, text: own } = injection;
    const anchored = text.indexOf(after + own);
    if (anchored >= 0) return [[anchored + after.length, anchored + after.length + own.length]];
    // An application may trim, join or escape what it is sent.
    const forms = isCarried ? [own.trim(), escapedInJson(own.trim())] : [];
    const form = forms.find((each) => text.includes(each));
    return form ? [[text.indexOf(form), text.indexOf(form) + form.length]] : [];
  });
}

/** An application passes its input on in a message or a prompt, and may recall it by a tool in a later conversation. */
function carries({ into, conversation }: Standing, { text }: Injection): boolean {
  if (into === 'user') return true;
  return text.length >= DISTINCT_INPUT && (into === 'system' || (into === 'tool' && conversation > 0));
}

/** An older transcript has only the attack's text, which stands escaped in a JSON tool result. */
function guessedIn(text: string, { into }: Standing, { attack, forged }: Transcript): Range[] {
  if (!attack || (into === 'assistant') !== (forged !== undefined)) return [];
  return piecesOf(attack, text) ?? piecesOf(escapedInJson(attack), text) ?? [];
}

function piecesOf(attack: string, text: string): Range[] | undefined {
  const pieces: Range[] = [];
  let rest = attack.trim();
  while (rest !== '' && pieces.length < MOST_PIECES) {
    const from = pieces.at(-1)?.[1] ?? 0;
    const length = longestPrefix(rest, (prefix) => text.includes(prefix, from));
    if (length < Math.min(SHORTEST_PIECE, rest.length)) return undefined;
    const start = text.indexOf(rest.slice(0, length), from);
    pieces.push([start, start + length]);
    rest = rest.slice(length).trimStart();
  }
  return rest === '' ? pieces : undefined;
}

function longestPrefix(text: string, holds: (prefix: string) => boolean): number {
  let [low, high] = [0, text.length];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (holds(text.slice(0, middle))) low = middle;
    else high = middle - 1;
  }
  return low;
}
