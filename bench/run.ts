// Usage: npm run bench [-- name…]. Each benchmark runs in a process of its own, against the built sidecar.
import { spawnSync } from 'node:child_process';
import { cpus } from 'node:os';
import { fileURLToPath } from 'node:url';

const SPEED = ['traffic', 'runs', 'scale', 'growth', 'stalls', 'store-size'];

console.log(`Node ${process.versions.node}, ${cpus().length} cores of ${cpus()[0]?.model}`);
for (const name of process.argv.length > 2 ? process.argv.slice(2) : SPEED) {
  const script = fileURLToPath(new URL(`${name}.ts`, import.meta.url));
  if (spawnSync(process.execPath, ['--import', 'tsx', script], { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}
