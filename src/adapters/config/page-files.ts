import { pathToFileURL } from 'node:url';
import { packagePath } from './package-root.js';

/** What the build made of `web`. It lies beside the compiled code; sources that are run as they are use that of `dist`. */
export const PAGE_FILES = import.meta.url.endsWith('.ts')
  ? pathToFileURL(packagePath('dist/web/'))
  : new URL('../../web/', import.meta.url);
