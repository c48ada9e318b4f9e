import { clip } from '../../../base/values.js';
import { printable } from '../visible.js';

const LONGEST_TEXT = 400;
const PLAIN_WORD = /^\(?(?!gh-\d)(\d+([.,]\d+)*%?|[\p{L}\p{N}][\p{L}\p{N}'’-]*)\)?[.,;:]?$/iu;

/** A word, or a whole quotation. */
const WORD = /"[^"]{0,200}"\S*|\S+/g;

const ticksAround = (text: string, least: number): string =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

/** A pipe ends a table cell even inside code, and parsers disagree on how it is escaped. */
const flattened = (text: string): string =>
  printable(clip(text, LONGEST_TEXT)).replace(/\s+/g, ' ').replaceAll('|', '¦').trim();

function span(text: string): string {
  const ticks = ticksAround(text, 1);
  return text.includes('`') ? `${ticks} ${text} ${ticks}` : `${ticks}${text}${ticks}`;
}

export const code = (text: string): string => span(flattened(text) || ' ');

/**
 * A backslash does not stop GitHub or GitLab from acting on a mention, a reference or a bare address. Code does, so
 * every word that is more than letters and digits becomes code.
 */
export function prose(text: string): string {
  return (flattened(text).match(WORD) ?? [])
    .map((word, index) => {
      const startsList = index === 0 && /^\d+[.)]$/.test(word);
      if ((PLAIN_WORD.test(word) && !startsList) || (index > 0 && /^[>≥≤=]$/.test(word))) return word;
      const [, body = word, stop = ''] = /^(.+?)([.,;:]?)$/su.exec(word) ?? [];
      return span(body) + stop;
    })
    .join(' ');
}

export function fenced(text: string, language = 'text'): string {
  const fence = ticksAround(text, 3);
  return `${fence}${language}\n${printable(text)}\n${fence}`;
}

export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
