import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import type { Test } from 'tap';
import { freePort } from './http.js';
import { folderWith } from './sidecar.js';

/** A Redis server of the test's own. It writes an append-only file, so its data outlives `stop`. */
export async function startRedis(t: Test, ...settings: string[]) {
  const port = await freePort();
  let server: ChildProcess | undefined;
  async function stop() {
    const stopping = server;
    server = undefined;
    if (stopping?.kill('SIGKILL')) await once(stopping, 'exit');
  }
  const dir = folderWith(t);
  t.teardown(stop);
  async function start() {
    const options = `--bind 127.0.0.1 --port ${port} --appendonly yes --appendfsync no`.split(' ');
    const child = (server = spawn('redis-server', [...options, '--dir', dir, '--save', '', ...settings]));
    for await (const line of createInterface(child.stdout)) {
      if (line.includes('Ready to accept')) return void child.stdout.resume();
    }
    throw new Error('redis-server did not start');
  }
  await start();
  return { url: `redis://127.0.0.1:${port}`, start, stop, signal: (name: NodeJS.Signals) => server?.kill(name) };
}
