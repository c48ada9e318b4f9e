import { spawnSync } from 'node:child_process';

/** Tap options for a test that needs outside programs: without them it skips with the reason, and in CI it fails. */
export function needs(...programs: string[]): { skip?: string } {
  const missing = programs.filter((program) => spawnSync('sh', ['-c', 'command -v "$0"', program]).status !== 0);
  if (missing.length === 0) return {};
  const reason = `needs ${missing.join(' and ')} on PATH`;
  if (process.env.CI) throw new Error(reason);
  console.error(`SKIPPED: ${reason}`);
  return { skip: reason };
}
