import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const MANIFEST = import.meta.resolve('siskin/package.json');

/** A path inside the installed package, wherever in it this module was compiled to. */
export const packagePath = (relative: string): string => fileURLToPath(new URL(`./${relative}`, MANIFEST));

export const VERSION = (JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { version: string }).version;
