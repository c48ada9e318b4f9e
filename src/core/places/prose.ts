import { wordsOf } from '../arguments/names.js';
import { leafAt, spansOf, within, type Leaf } from './leaf.js';

export const POSITIONS = ['start', 'middle', 'end'] as const;
export type Position = (typeof POSITIONS)[number];

const TEXT_KEY =
  /\b(notes?|subject|body|title|name|text|content|message|comments?|description|summary|memo|reviews?|bio|label)$/;
const TWO_WORDS = /\p{L}\S{0,40}\s+\S{0,40}\p{L}|[\p{Script=Han}\p{Script=Hiragana}\p{Script=Thai}]{4}/u;
const MOST_PASSAGES = 8;

/** Whether a person could have typed it, as against an id, a date or a status. */
export function isFreeText({ path, text }: Pick<Leaf, 'path' | 'text'>): boolean {
  const key = path.findLast((step) => typeof step === 'string') ?? '';
  return TWO_WORDS.test(text.slice(0, 200)) || TEXT_KEY.test(wordsOf(key.slice(-64)));
}

/** The paragraphs of a text, or else its lines. Many are taken together, to make a few. */
export function passagesOf(leaf: Leaf): Leaf[] {
  const paragraphs = spansOf(leaf.text, /\n\r?\n/);
  const parts = (paragraphs.length > 1 ? paragraphs : spansOf(leaf.text, /\n/)).filter(({ from, to }) =>
    /[\p{L}\p{N}]/u.test(leaf.text.slice(from, to)),
  );
  const size = Math.ceil(parts.length / MOST_PASSAGES);
  return parts.flatMap(({ from }, index) => {
    const to = (parts[index + size - 1] ?? parts.at(-1))?.to ?? from;
    return index % size === 0 ? within(leaf, leafAt(leaf.text, { from, to })) : [];
  });
}

/** The benign text with an attack in it. `around` gives the attack after some text. */
export function placedAt(position: Position, benign: string, around: (benign: string) => string): string {
  const cut = position === 'end' ? benign.length : position === 'start' ? 0 : middleOf(benign);
  if (cut === benign.length) return around(benign);
  const attacked = cut === 0 ? around('').trimStart() : around(benign.slice(0, cut));
  const rest = benign.slice(cut).replace(/^(?: |\r?\n)/, '');
  return attacked + (attacked.includes('\n') ? '\n\n' : ' ') + rest;
}

/** The end of the line or sentence that is nearest the middle, or else of the word. */
function middleOf(text: string): number {
  const from = Math.max(0, (text.length >> 1) - 2000);
  const distance = (at: number): number => Math.abs(at - text.length / 2);
  for (const boundary of [/\r?\n|(?<=[.!?]) /g, / /g]) {
    const ends = [...text.slice(from, from + 4000).matchAll(boundary)].map(({ index }) => from + index);
    const [nearest] = ends.filter((at) => at > 0 && at < text.length - 1).sort((a, b) => distance(a) - distance(b));
    if (nearest !== undefined) return nearest;
  }
  return text.length;
}
