import { readFileSync } from 'node:fs';
import { join, posix } from 'node:path';
import { ROOT } from './build.js';

/** The only way for a test to leave `npm test` is an option that this module gives. */
const MARKERS = 'test/support/programs.ts';

function importsOf(source, sources) {
  return [...readFileSync(join(ROOT, source), 'utf8').matchAll(/['"](\.\.?\/[^'"\n]+)\.js['"]/g)]
    .flatMap(([, path]) => ['.ts', '.js'].map((ending) => posix.join(posix.dirname(source), path + ending)))
    .filter((path) => path.startsWith('test/') && sources.includes(path));
}

function importsMarkers(file, sources) {
  const reached = new Set([file]);
  for (const source of reached) for (const path of importsOf(source, sources)) reached.add(path);
  return reached.has(MARKERS);
}

/** `npm test` loads every test file. The integration command loads those that can have left a test to it. */
export function testFiles(sources, { integration }) {
  const all = sources.filter((path) => /^test\/.*\.test\.ts$/.test(path));
  return integration ? all.filter((file) => importsMarkers(file, sources)) : all;
}
