// Runs test files one after another, each as a subtest, so that tap, Siskin and the SDKs load once.
import asyncHooks from 'node:async_hooks';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { pathToFileURL } from 'node:url';
import { builtPath } from './build.js';

const FILE_TIMEOUT_MS = 900_000;
const EXIT_TIMEOUT_MS = 20_000;

// tap follows every promise and timer, to blame a stray error on the right subtest. That takes a fifth of the run's
// time, so here the error goes to the file.
asyncHooks.createHook = () => ({ enable() {}, disable() {} });
syncBuiltinESMExports();
const { default: t } = await import('tap');
const FILE_TEST = Symbol.for('siskin.file-test');
for (const event of ['uncaughtException', 'unhandledRejection'])
  process.removeAllListeners(event).on(event, (error) => (globalThis[FILE_TEST] ?? t).threw(error));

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
    globalThis[FILE_TEST] = t;
    await import(pathToFileURL(builtPath(file)).href);
  });
  const { ok } = await running;
  delete globalThis[FILE_TEST];
  const { pass, fail, skip, todo } = running.subtest.assertTotals;
  const seconds = (performance.now() - started) / 1000;
  return { passed: pass, failed: fail || Number(!ok), skipped: skip + todo, seconds, cpu: cpuSeconds() - cpuBefore };
}

for (let file = await exchange(null); file; file = await exchange(await run(file)));

setTimeout(() => {
  console.error(`A test left something open: ${process.getActiveResourcesInfo().join(', ')}`);
  process.exit(1);
}, EXIT_TIMEOUT_MS).unref();
