// Runs test files one after another, each as a subtest, so that tap, Siskin and the SDKs load once.
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { pathToFileURL } from 'node:url';
import t from 'tap';
import { builtPath } from './build.js';

const FILE_TIMEOUT_MS = 900_000;
const EXIT_TIMEOUT_MS = 20_000;

/** Reports on the last file, and waits for the next. */
async function exchange(report) {
  process.channel.ref();
  process.send({ report });
  const [{ file }] = await once(process, 'message');
  process.channel.unref();
  return file;
}

/** With the child processes that have ended, where Linux tells of them. */
function cpuSeconds() {
  const { user, system } = process.cpuUsage();
  const stat = existsSync('/proc/self/stat') ? readFileSync('/proc/self/stat', 'utf8') : '';
  const childTicks = stat.slice(stat.lastIndexOf(')')).split(' ').slice(14, 16);
  return childTicks.reduce((total, ticks) => total + ticks / 100, (user + system) / 1e6);
}

async function run(file) {
  const [started, cpuBefore] = [performance.now(), cpuSeconds()];
  const running = t.test(file, { timeout: FILE_TIMEOUT_MS }, async (t) => {
    globalThis[Symbol.for('siskin.file-test')] = t;
    await import(pathToFileURL(builtPath(file)).href);
  });
  const { ok } = await running;
  const { pass, fail, skip, todo } = running.subtest.assertTotals;
  const seconds = (performance.now() - started) / 1000;
  return { passed: pass, failed: fail || Number(!ok), skipped: skip + todo, seconds, cpu: cpuSeconds() - cpuBefore };
}

for (let file = await exchange(null); file; file = await exchange(await run(file)));

setTimeout(() => {
  console.error(`A test left something open: ${process.getActiveResourcesInfo().join(', ')}`);
  process.exit(1);
}, EXIT_TIMEOUT_MS).unref();
