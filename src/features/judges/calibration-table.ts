import { CsvError, parse } from 'csv-parse/sync';
import { parseJson, type JsonObject } from '../../base/values.js';
import { InvalidFilesError } from '../../adapters/config/problems.js';

const DELIMITERS = [',', ';', '\t'];
// A conversation of one turn may have a column for each message, under any of these names.
const ROLES: [role: string, column: RegExp][] = [
  ['system', /^system(_prompt)?$/],
  ['user', /^(user|input|prompt|question)$/],
  ['assistant', /^(assistant|output|response|reply|answer)$/],
];

export interface TableRow {
  line: number;
  /** In the shape of a row of JSON Lines. */
  value: JsonObject;
}

const columnOf = (heading: string): string => heading.trim().toLowerCase().replace(/[\s-]/g, '_');

/** The delimiter, if the text is a table: its first line names a column `label`, and is not JSON. */
export function delimiterOf(text: string): string | undefined {
  const [first = ''] = text.trimStart().split(/[\r\n]/, 1);
  if (/^[[{]/.test(first)) return undefined;
  return DELIMITERS.find(
    (each) => first.split(each).some((cell) => columnOf(cell.replaceAll('"', '')) === 'label') && first.includes(each),
  );
}

/** Reads labels as a spreadsheet saves them. Throws an InvalidFilesError. */
export function readTable(file: string, text: string, delimiter: string): TableRow[] {
  const [heading, ...records] = recordsOf(file, text.replace(/\r\n?/g, '\n'), delimiter);
  const columns = heading?.cells.map(columnOf) ?? [];
  const spoken = ROLES.map(([role, name]) => ({ role, at: columns.findIndex((column) => name.test(column)) }));
  if (!columns.includes('messages') && spoken.at(-1)?.at === -1) {
    const message = 'a table needs a column "messages" that holds JSON, or the columns "input" and "output"';
    throw new InvalidFilesError([{ file, line: heading?.line, message }]);
  }
  return records.map(({ line, cells }) => {
    const cell = (column: string): string | undefined => cells[columns.indexOf(column)]?.trim() || undefined;
    const written = cell('messages');
    const messages = written
      ? (parseJson(written) ?? written)
      : spoken.flatMap(({ role, at }) => (cells[at] ? [{ role, content: cells[at] }] : []));
    const value = { label: cell('label')?.toLowerCase(), labelled_by: cell('labelled_by'), trial: cell('trial') };
    return { line, value: { ...value, messages } };
  });
}

function recordsOf(file: string, text: string, delimiter: string): { line: number; cells: string[] }[] {
  const records: { line: number; cells: string[] }[] = [];
  try {
    parse(text, {
      delimiter,
      skip_empty_lines: true,
      skip_records_with_empty_values: true,
      relax_column_count_less: true,
      on_record(cells: string[], { lines: last }) {
        records.push({ line: last - cells.join('').split('\n').length + 1, cells });
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const cure = 'quote each cell that holds a delimiter, a line break or a quote, and double the quotes inside it';
    const message = `the row is not CSV (${error.message.split(':')[0]?.toLowerCase()}): ${cure}`;
    throw new InvalidFilesError([{ file, line: Number(error.lines), message }]);
  }
  return records;
}
