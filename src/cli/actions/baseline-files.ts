import { UserError } from '../../base/errors.js';
import { messageOf } from '../../base/values.js';
import { readText } from '../../adapters/config/read-text.js';

// As much as the API takes.
const MAX_FILE_MIB = 32;

/** The sidecar checks what it holds. */
export function readBaselineFile(file: string): unknown {
  try {
    return JSON.parse(readText(file, MAX_FILE_MIB));
  } catch (error) {
    throw new UserError(`${file}: ${error instanceof SyntaxError ? 'it is not JSON: ' : ''}${messageOf(error)}`);
  }
}
