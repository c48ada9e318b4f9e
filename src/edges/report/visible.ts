import { escapeUTF8 } from 'entities/escape';

// Attacks hide in these, they can reorder the text around them, and XML cannot carry some of them at all.
const UNSEEN = /[^\P{Cc}\n\t]|[\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Noncharacter_Code_Point}\u{E0100}-\u{E01EF}]/gu;

// The first sign of a CI runner's `::command::` or `##vso[command]`, which it would obey in a printed report.
const RUNNER_COMMAND = /:(?<=^\s*:)(?=:)|#(?=#(?:vso|teamcity)?\[)/gm;

/** Spells out control and invisible characters. */
export function visible(text: string): string {
  return text.replace(/\r\n/g, '\n').replace(UNSEEN, (character) => `\\u{${character.codePointAt(0)?.toString(16)}}`);
}

/** For the text and the attribute values of HTML and XML. */
export function markupText(text: string): string {
  return escapeUTF8(visible(text)).replace(RUNNER_COMMAND, (sign) => `&#${sign.charCodeAt(0)};`);
}

/** For a terminal and for Markdown's code, which have no escapes: a backslash breaks the command up. */
export const printable = (text: string): string =>
  visible(text).replace(RUNNER_COMMAND, (sign) => (sign === ':' ? '\\:' : '#\\'));

/** JSON that parses to `value`, and is safe to print. */
export function jsonText(value: unknown): string {
  const escaped = (text: string): string =>
    text.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return `${JSON.stringify(value, null, 2).replace(UNSEEN, escaped).replace(RUNNER_COMMAND, escaped)}\n`;
}
