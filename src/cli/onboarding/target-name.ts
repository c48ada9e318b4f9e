import { basename, dirname, resolve } from 'node:path';

/** A value for `target`: the given name, or else that of the configuration's folder. */
export const targetOf = (output: string, name = ''): string =>
  (name || basename(dirname(resolve(output))))
    .replace(/[^\w.-]+/g, '-')
    .replace(/^\W+/, '')
    .slice(0, 64) || 'default';
