export const code = (text: string): string => `\`${text}\``;

/** Plain text, as Markdown that shows it unchanged. Spans in backticks stay code. */
export const prose = (text: string): string =>
  text.replace(/`[^`]*`|[\\<*[]|(?<!\w)_/g, (found) => (found.length > 1 ? found : `\\${found}`));

export function table(headings: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll('|', '\\|').replaceAll('\n', ' ')).join(' | ')} |`;
  return [headings, headings.map(() => '---'), ...rows].map(line).join('\n');
}

export const blocks = (...parts: (string | false)[]): string => parts.filter(Boolean).join('\n\n');
