import { unescaped } from '../canary/find.js';

// A stretch this long, in letters and digits, is not in two texts by chance. Of a short text, half will do.
const LONGEST_PROBE = 32;
const SHORTEST_PROBE = 10;
// A shorter saying of a model, such as "yes", is in many a text that did not get it from there.
const SHORTEST_SAYING = 10;

/** Leaves out what an application changes as it lays a text out anew: case, spacing, punctuation and escapes. */
const squeezed = (text: string): string =>
  unescaped(text)
    .replace(/[^\p{L}\p{N}]/gu, '')
    .toLowerCase();

/** The same, less numbers and the placeholders that mask them, as in `<number>` or `[PHONE_1]`. */
const withoutNumbers = (text: string): string => squeezed(text.replace(/[<[]\w{1,24}[>\]]/g, '')).replace(/\d/g, '');

export interface Suspect {
  text: string;
  /** Whole texts that it may have from elsewhere, such as a model's reply. What they quote of the original is no copy. */
  passedOn: string[];
  /** Other documents, which may overlap the original. One that is only a part of it is a copy. */
  neighbours: string[];
}

export interface CopyQuery {
  original: string;
  /** Text of other origin. A stretch that this has too shows nothing. */
  known: string;
  suspects: Suspect[];
}

/** For each suspect, whether it holds a stretch of the original, which may have been cut short, masked or tidied. */
export function holdCopies(query: CopyQuery): boolean[] {
  const [exact, masked] = [squeezed, withoutNumbers].map((plain) => holdStretches(query, plain));
  return query.suspects.map((_, index) => Boolean(exact?.[index] || masked?.[index]));
}

function holdStretches({ original, known, suspects }: CopyQuery, plain: (text: string) => string): boolean[] {
  const whole = plain(original);
  const length = Math.min(LONGEST_PROBE, Math.max(SHORTEST_PROBE, whole.length >> 1));
  const probes = new Set(stretchesOf(whole, length, length >> 2));
  for (const stretch of stretchesOf(plain(known), length, 1)) probes.delete(stretch);
  return suspects.map(({ text, passedOn, neighbours }) => {
    const others = [...passedOn.map(plain), ...neighbours.map(plain).filter((each) => !whole.includes(each))];
    const own = others
      .filter((each) => each.length >= SHORTEST_SAYING)
      .sort((a, b) => b.length - a.length)
      .reduce((rest, each) => rest.replaceAll(each, ' '), plain(text));
    for (const stretch of stretchesOf(own, length, 1)) if (probes.has(stretch)) return true;
    return false;
  });
}

function* stretchesOf(text: string, length: number, step: number): Generator<string> {
  for (let at = 0; at + length <= text.length; at += step) yield text.slice(at, at + length);
}

/** Whether a text holds one of these sayings whole, however it is laid out. */
export function quotesAny(text: string, sayings: readonly string[]): boolean {
  const held = squeezed(text);
  return sayings.map(squeezed).some((each) => each.length >= SHORTEST_SAYING && held.includes(each));
}
