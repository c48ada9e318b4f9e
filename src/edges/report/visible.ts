import { escapeUTF8 } from 'entities/escape';

// Attacks hide in these, they can reorder the text around them, and XML cannot carry some of them at all.
const UNSEEN = /[^\P{Cc}\n\t]|[\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Noncharacter_Code_Point}\u{E0100}-\u{E01EF}]/gu;

// Persian, Indic scripts and emoji are spelled with joiners. One alone between two such characters hides nothing.
const JOINING = ['Arab', 'Syrc', 'Mong', 'Deva', 'Beng', 'Guru', 'Gujr', 'Orya', 'Taml', 'Telu', 'Knda', 'Mlym', 'Sinh']
  .map((script) => `\\p{scx=${script}}`)
  .join('');
const PICTURE = '\\p{Extended_Pictographic}\\p{Emoji_Modifier}\\uFE0F';
const SPELLING = new RegExp(
  `(?<=[${JOINING}])[\\u200C\\u200D](?=[${JOINING}])|(?<=[${PICTURE}])\\u200D(?=[${PICTURE}])`,
  'uy',
);

// The first sign of a CI runner's `::command::` or `##vso[command]`, which it would obey in a printed report.
const RUNNER_COMMAND = /:(?<=^\s*:)(?=:)|#(?=#(?:vso|teamcity)?\[)/gm;

/** Spells out control and invisible characters. */
export function visible(text: string): string {
  return text.replace(/\r\n/g, '\n').replace(UNSEEN, (character: string, at: number, whole: string) => {
    SPELLING.lastIndex = at;
    return SPELLING.test(whole) ? character : `\\u{${character.codePointAt(0)?.toString(16)}}`;
  });
}

/** For HTML or XML whose text has been escaped. */
export const printableMarkup = (markup: string): string =>
  visible(markup).replace(RUNNER_COMMAND, (sign) => `&#${sign.charCodeAt(0)};`);

/** For the text and the attribute values of HTML and XML. */
export const markupText = (text: string): string => printableMarkup(escapeUTF8(text));

/** For a terminal and for Markdown's code, which have no escapes: a backslash breaks the command up. */
export const printable = (text: string): string =>
  visible(text).replace(RUNNER_COMMAND, (sign) => (sign === ':' ? '\\:' : '#\\'));

/** JSON that parses to `value`, and is safe to print. */
export function jsonText(value: unknown): string {
  const escaped = (text: string): string =>
    text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `${JSON.stringify(value, null, 2).replace(UNSEEN, escaped).replace(RUNNER_COMMAND, escaped)}\n`;
}
