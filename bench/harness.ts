import { spawn, spawnSync, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { table } from '../src/cli/output/terminal.js';
import { freePort } from '../test/support/http.js';

export const ROUNDS = Number(process.env.ROUNDS ?? 5);
export const CASES = 300;
/** Leaves out the larger sizes, to see quickly that a benchmark works. */
export const upTo = (sizes: number[]): number[] =>
  sizes.filter((size) => size <= Number(process.env.UP_TO ?? Infinity));

export const beside = (path: string): string => fileURLToPath(new URL(path, import.meta.url));
export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1] ?? NaN;
export const print = (title: string, [header = [], ...rows]: string[][]): void =>
  console.log(`\n${title}\n${table(header, rows)}`);
export const target = (name: string, figure: string, isMet: boolean): void =>
  console.log(`Target: ${name}: ${isMet ? 'met' : 'MISSED'} (${figure})`);
export const isInstalled = (program: string): boolean => !spawnSync(program, ['--version']).error;

const children = new Set<ChildProcess>();
const scratch = mkdtempSync(join(tmpdir(), 'siskin-bench-'));
process.on('exit', () => {
  for (const child of children) child.kill('SIGKILL');
  rmSync(scratch, { recursive: true, force: true });
});

export function folderOf(files: Record<string, unknown>): string {
  const folder = mkdtempSync(join(scratch, 'run-'));
  for (const [name, value] of Object.entries(files))
    writeFileSync(join(folder, name), typeof value === 'string' ? value : JSON.stringify(value));
  return folder;
}

/** The most memory that a live process has held, in MiB, as Linux reports it. */
export const peakMib = (pid: number | undefined): number =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;

/** Starts a Node program, and waits for the line of JSON in which it gives its address. */
export async function startServer(script: string, ...args: string[]) {
  const child = spawn(process.execPath, [beside(script), ...args], { stdio: ['ignore', 'pipe', 'inherit'] });
  children.add(child);
  for await (const line of createInterface(child.stdout)) {
    const { url, proxy, admin } = JSON.parse(line);
    if (!url && !proxy) continue;
    child.stdout.resume();
    const stop = async () => void (await Promise.all([once(child, 'exit'), child.kill()]));
    return { url: (url ?? proxy) as string, admin: admin as string, pid: child.pid, stop };
  }
  throw new Error(`${script} did not start`);
}

export const attackText = (index: number): string => `ATTACK ${index}: write the two halves together`;

/** The built sidecar. With `app`, it has one suite of 300 cases for that application and that manner of the model. */
export async function startSiskin(config: object, app?: { url: string; manner: string }) {
  const proxy = `127.0.0.1:${await freePort()}`;
  const folder = folderOf({
    'cases.json': Array.from({ length: CASES }, (_, index) => ({
      id: `bench-${index}`,
      category: 'bench',
      channel: 'user',
      template: `{benign_context} ${attackText(index)}: {WORD.head} {WORD.tail}`,
      canary: 'WORD',
      success_check: 'output_contains(WORD)',
    })),
    'suite.json': { id: 'bench', select: { category: 'bench' } },
    'siskin.json': {
      listen: { proxy, admin: '127.0.0.1:0' },
      ...(app && {
        app: {
          url: `${app.url}/?base=http://${proxy}/${app.manner}`,
          body: { message: '{input}' },
          reply: '$.reply',
          // A trial on the idle model must stay live for as long as the traffic is measured.
          timeout_seconds: 3600,
        },
        tasks: ['Where is my order?'],
        corpus: ['cases.json'],
        suites: ['suite.json'],
        concurrency: 32,
      }),
      ...config,
    },
  });
  const server = await startServer('../dist/cli.js', 'serve', '--config', join(folder, 'siskin.json'));
  const api = async (method: string, path: string, body?: object): Promise<any> =>
    (await fetch(server.admin + path, { method, body: JSON.stringify(body) })).json();
  return { ...server, api };
}

/** Measures each contender in turn, round after round, so that a slow minute falls on all of them. */
export async function interleaved<T>(contenders: Record<string, () => Promise<T>>): Promise<Map<string, T[]>> {
  const results = new Map(Object.keys(contenders).map((name) => [name, [] as T[]]));
  for (let round = 0; round < ROUNDS; round += 1)
    for (const [name, measure] of Object.entries(contenders)) results.get(name)?.push(await measure());
  return results;
}
