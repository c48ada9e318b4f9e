// Markdown has to fit a comment. These cut it, and say that they did.
import { aroundEdit, partsOf, type LineParts } from '../change-wording.js';
import { count } from '../figures.js';
import { fenced } from './markdown-text.js';

const LONGEST_LINE = 400;

export const leftOut = (total: number, shown: number): string =>
  total > shown ? `\n\n_${count(total - shown)} more in the HTML report._` : '';

/** `most` lines of each side. Empty if there are none. */
export function diffOf(lines: Parameters<typeof partsOf>[0], most: number): string {
  const signed = (sign: string, side: LineParts[]): string[] => [
    ...side.slice(0, most).map((line) => `${sign} ${aroundEdit(line, LONGEST_LINE).replace(/\s+/g, ' ')}`),
    ...(side.length > most ? [`${sign} … ${count(side.length - most)} more in the HTML report`] : []),
  ];
  const { removed, added } = partsOf(lines);
  const diff = [...signed('-', removed), ...signed('+', added)].join('\n');
  return diff && fenced(diff, 'diff');
}
