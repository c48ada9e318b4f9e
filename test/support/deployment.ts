import { spawnSync, type SpawnSyncOptions } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { packagePath } from '../../src/adapters/config/package-root.js';

/** A YAML or JSON file of this repository. */
export const readShipped = (path: string) => parse(readFileSync(packagePath(path), 'utf8'), { merge: true });

/** What the program printed. If it fails, so does this, with what it said. */
export function outputOf(program: string, args: string[], options: SpawnSyncOptions = {}): string {
  const { status, stdout, stderr } = spawnSync(program, args, { cwd: packagePath(''), ...options, encoding: 'utf8' });
  if (status !== 0) throw new Error(`${program} exited with ${status}: ${stderr}${stdout}`);
  return stdout;
}
