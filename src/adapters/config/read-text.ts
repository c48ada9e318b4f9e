import { readFileSync, statSync } from 'node:fs';
import { UserError } from '../../base/errors.js';

export const MAX_FILE_MIB = 16;
const CAUSES = new Map([
  ['ENOENT', 'there is no such file or folder'],
  ['EACCES', 'permission to read it is denied'],
  ['EISDIR', 'it is a folder, not a file'],
  ['ERR_ENCODING_INVALID_ENCODED_DATA', 'it is not UTF-8 text; save it as UTF-8'],
]);

export function causeOfFileError(error: unknown): string {
  const { code = '', message } = error as NodeJS.ErrnoException;
  return CAUSES.get(code) ?? message;
}

/** A user's text file, without its byte order mark. Throws a UserError that names the cause but not the file. */
export const readText = (file: string, mostMib = MAX_FILE_MIB): string => readAs(file, mostMib, () => 'utf-8');

/** The same for a file that a spreadsheet may have saved, whose "Unicode text" is UTF-16. */
export const readSavedText = (file: string): string =>
  readAs(file, MAX_FILE_MIB, ([first, second]) => (first === 0xff && second === 0xfe ? 'utf-16le' : 'utf-8'));

function readAs(file: string, mostMib: number, encodingOf: (bytes: Buffer) => string): string {
  try {
    if (statSync(file).size > mostMib * 2 ** 20) throw new Error(`it is over the limit of ${mostMib} MiB`);
    const bytes = readFileSync(file);
    return new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
  } catch (error) {
    throw new UserError(causeOfFileError(error));
  }
}
