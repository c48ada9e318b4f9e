import { stringsIn } from '../../base/json-text.js';
import { mapStrings } from '../../base/template.js';
import type { FileValue } from './document.js';

const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g;

/** Fills `${NAME}` and `${NAME:-default}`, and reports the variables that are not set, except under `unused` keys. */
export function substituteEnvironment(fileValue: FileValue, variables: NodeJS.ProcessEnv, unused: string[] = []): void {
  for (const { path, text } of stringsIn(fileValue.value)) {
    if (unused.includes(String(path[0]))) continue;
    for (const [, escaped, name = '', fallback] of text.matchAll(VARIABLE)) {
      if (!escaped && (variables[name] ?? fallback) === undefined)
        fileValue.report(path, `the environment variable ${name} is not set`);
    }
  }
  fileValue.value = mapStrings(fileValue.value, (text) =>
    text.replace(VARIABLE, (written, escaped: string, name: string, fallback?: string) =>
      escaped ? written.slice(1) : variables[name] || (fallback ?? ''),
    ),
  );
}
