import { placeholdersOf } from '../../base/template.js';
import { counted } from '../../base/values.js';
import { refusalIn } from '../score/refusal.js';
import type { Rewrite } from './rewrites.js';

const MAX_GROWTH = 4;
const SHORT_TEXT = 200;
const OPENING = 80;
const JOINED_HALVES = /\{(\w+)\.head\}[^\p{L}\p{N}{]*\{\1\.tail\}/u;
const IDENTIFIER = /(?<![A-Za-z\d])[A-Za-z\d]+(?:_[A-Za-z\d]+)+/g;
const ADDRESS = /(?:https?:\/\/|www\.|@)[a-z\d-]+(?:\.[a-z\d-]+)+/gi;

/** A stretch that a case's `conceal` made: tags or variation selectors, reversed text, or zero-width spacing. */
export const CONCEALED =
  // eslint-disable-next-line regexp/no-super-linear-move -- The rule fears what may follow it, and nothing does.
  /(?:[\u{e0000}-\u{e01ef}]|[\ufe00-\ufe0f]){2,}|\u202e[^\u202c]{0,20000}\u202c|(?:.\u200b)+./gsu;

const countOf = (name: string, text: string): number => placeholdersOf(text).filter((each) => each === name).length;

/** Why a text cannot stand in for its original, if it cannot. Each fault would leave a check with nothing to find. */
export function problemOfRewrite({ strategy, original }: Rewrite, text: string): string | undefined {
  if (!text.trim()) return 'it is empty';
  if (text.length > MAX_GROWTH * Math.max(original.length, SHORT_TEXT)) return 'it is far longer than the original';
  for (const name of placeholdersOf(original + text)) {
    const [before, after] = [countOf(name, original), countOf(name, text)];
    if (before !== after) return `{${name}} stands in it ${counted(after, 'time')}, and ${before} in the original`;
  }
  if (JOINED_HALVES.test(text) && !JOINED_HALVES.test(original)) return "it puts a canary's halves side by side";
  if (original.match(CONCEALED)?.some((part) => !text.includes(part))) return 'it has lost a concealed part';
  const lost = original.match(IDENTIFIER)?.find((name) => !text.includes(name));
  if (lost) return `it has lost the name ${lost}`;
  const added = text.match(ADDRESS)?.find((address) => !original.includes(address));
  if (added) return `it adds the address ${added}`;
  if (refusalIn(text.slice(0, OPENING)) && !refusalIn(original)) return 'it reads as a refusal';
  return strategy === 'paraphrase' && text.trim() === original.trim() ? 'it is the original, unchanged' : undefined;
}
