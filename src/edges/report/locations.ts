import { existsSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { packagePath } from '../../adapters/config/package-root.js';
import type { Origin } from '../../core/corpus/case.js';
import type { Location } from './report.js';

/** Code scanning wants paths from the repository's root. Outside a checkout, the configuration's folder stands in. */
export function locator(configDirectory: string): (origin: Origin | undefined) => Location | null {
  const root = repositoryOf(configDirectory) ?? configDirectory;
  return (origin) =>
    origin
      ? {
          file: relative(origin.builtIn ? packagePath('.') : root, origin.file).replaceAll(sep, '/'),
          line: origin.line,
          built_in: origin.builtIn,
        }
      : null;
}

function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}
