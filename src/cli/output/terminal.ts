import { stripVTControlCharacters } from 'node:util';
import pc from 'picocolors';
import type { Verdict } from '../../core/gate/verdict.js';
import { jsonText, printable } from '../../edges/report/visible.js';

export { printable };

/** Colour only on a terminal that wants it: logs and pipes get plain lines. */
export const colour = pc.createColors(
  pc.isColorSupported && (process.stdout.isTTY || Boolean(process.env.FORCE_COLOR)),
);

export const oneLine = (text: string): string => printable(text.replace(/\s+/g, ' ').trim());

export const indent = (text: string, prefix = '  '): string => text.replace(/^/gm, prefix);

export function paintVerdict(verdict: Verdict, text: string = verdict): string {
  return { pass: colour.green, warn: colour.yellow, inconclusive: colour.magenta, block: colour.red }[verdict](text);
}

/** Left-aligned columns under a dim header. Cells must be printable already. */
export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const width = (cell = ''): number => stripVTControlCharacters(cell).length;
  const widths = header.map((title, column) =>
    rows.reduce((most, row) => Math.max(most, width(row[column])), title.length),
  );
  const line = (cells: readonly string[]): string =>
    cells
      .map((cell, column) => cell + ' '.repeat((widths[column] ?? 0) - width(cell)))
      .join('  ')
      .trimEnd();
  return [colour.dim(line(header)), ...rows.map(line)].join('\n');
}

export const printJson = (value: unknown): void => console.log(jsonText(value).trimEnd());
