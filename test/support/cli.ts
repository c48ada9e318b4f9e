import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';

const CLI = ['--import', import.meta.resolve('tsx'), fileURLToPath(new URL('../../src/cli.ts', import.meta.url))];

export interface CliOptions {
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
}

/** Starts `siskin` from the source, as a process of its own. */
export function spawnSiskin(args: string[], { cwd, env }: CliOptions = {}) {
  return spawn(process.execPath, [...CLI, ...args], {
    cwd,
    env: { ...process.env, NODE_OPTIONS: '', NO_COLOR: '1', ...env },
  });
}

/** Runs `siskin` to its end. */
export async function siskin(args: string[], options: CliOptions = {}) {
  const child = spawnSiskin(args, options);
  child.stdin.end(options.input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code: code as number, stdout, stderr };
}
