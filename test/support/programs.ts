import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

type Options = { skip?: string };

/** Tap options that leave a test to `npm run test:integration`. There it skips if something is missing, or fails in CI. */
export function integration(whatIsMissing: () => string | false = () => false): Options {
  if (process.env.SISKIN_QUICK_TESTS) return { skip: 'left to npm run test:integration' };
  const missing = whatIsMissing();
  return missing ? { skip: `needs ${missing}` } : {};
}

/** For a slow test that is repeated for many inputs: `npm test` runs those for which `isQuick` holds. */
export const integrationUnless = (isQuick: boolean): Options => (isQuick ? {} : integration());

/** For a test that needs programs besides Node. */
export const needs = (...programs: string[]): Options =>
  integration(() => {
    const missing = programs.filter((program) => spawnSync('sh', ['-c', 'command -v "$0"', program]).status !== 0);
    return missing.length > 0 && `${missing.join(' and ')} on PATH`;
  });

/** For a test that needs a folder of dependencies, given by its path in the repository. */
export const needsInstalled = (path: string): Options =>
  integration(() => !existsSync(new URL(`../../${path}`, import.meta.url)) && `${path}; see docs/guides/frameworks.md`);
