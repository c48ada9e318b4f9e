import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { tmpdir } from 'node:os';
import type { Test } from 'tap';
import { integration } from './programs.js';
import { folderWith } from './sidecar.js';

const mounting = (folder: string, mib: number, then: string) => [
  '-rm',
  ...['sh', '-c', `mount -t tmpfs -o size=${mib}m tmpfs "$0" && ${then}`, folder],
];

export const needsVolume = () =>
  integration(() => spawnSync('unshare', mounting(tmpdir(), 1, 'true')).status !== 0 && 'unshare, and user namespaces');

/** A small file system in a mount namespace of its own. Only a program started behind `launcher` sees it at `path`. */
export async function startVolume(t: Test, mib: number) {
  const path = folderWith(t);
  const holder = spawn('unshare', mounting(path, mib, 'echo && exec cat'));
  t.teardown(() => void holder.kill());
  await once(holder.stdout, 'data');
  const launcher = ['nsenter', '-t', String(holder.pid), '-U', '-m', '--preserve-credentials'];
  /** Runs a shell command with the volume's path as `$0`. */
  const sh = (command: string) => execFileSync('nsenter', [...launcher.slice(1), 'sh', '-c', command, path]).toString();
  return { path, launcher, sh, fill: () => sh('cat /dev/zero > "$0/filler" 2>/dev/null; true') };
}
