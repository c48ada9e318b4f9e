import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import type { Test } from 'tap';

// These processes end before optimised code would pay for its making.
export const CLI = ['--no-opt', fileURLToPath(import.meta.resolve('../../src/cli.js'))];

export interface CliOptions {
  cwd?: string;
  env?: Record<string, string>;
  input?: string;
}

/** Starts `siskin` as a process of its own. */
export function spawnSiskin(args: string[], { cwd, env }: CliOptions = {}) {
  return spawn(process.execPath, [...CLI, ...args], { cwd, env: { ...process.env, NO_COLOR: '1', ...env } });
}

/** Runs `siskin` to its end. */
export async function siskin(args: string[], options: CliOptions = {}) {
  const child = spawnSiskin(args, options);
  child.stdin.end(options.input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { code: code as number, stdout, stderr };
}

/** Runs `siskin serve` until the test ends, on a file that logs at `info`. `launcher` goes before the command. */
export async function serveSiskin(t: Test, file: string, launcher: string[] = []) {
  const [program, ...args] = [...launcher, process.execPath, ...CLI, 'serve', '--config', file];
  const child = spawn(program!, args);
  t.teardown(() => void child.kill('SIGKILL'));
  const ready: any = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on('line', (line) => line.includes('"msg":"ready"') && resolve(JSON.parse(line)));
    void text(child.stderr).then((said) => reject(new Error(`the sidecar did not start: ${said}`)));
  });
  async function api(method: string, path: string, body?: unknown) {
    const response = await fetch(ready.admin + path, { method, body: JSON.stringify(body) });
    return { status: response.status, body: (await response.json()) as any };
  }
  return { child, api, proxyUrl: ready.proxy as string };
}
