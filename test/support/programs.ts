import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';

function skipFor(reason: string): { skip: string } {
  if (process.env.CI) throw new Error(reason);
  console.error(`SKIPPED: ${reason}`);
  return { skip: reason };
}

/** Tap options for a test that needs outside programs: without them it skips with the reason, and in CI it fails. */
export function needs(...programs: string[]): { skip?: string } {
  const missing = programs.filter((program) => spawnSync('sh', ['-c', 'command -v "$0"', program]).status !== 0);
  return missing.length === 0 ? {} : skipFor(`needs ${missing.join(' and ')} on PATH`);
}

/** The same, for a folder of dependencies, given by its path in the repository. */
export const needsInstalled = (path: string): { skip?: string } =>
  existsSync(new URL(`../../${path}`, import.meta.url)) ? {} : skipFor(`needs ${path}; see docs/frameworks.md`);
