// Usage: node test/runner/run.js [--integration] [--verbose] [--jobs N] [FILE or FOLDER…]
// Named files run whole, their integration tests included.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join, relative } from 'node:path';
import { createInterface } from 'node:readline';
import { parseArgs } from 'node:util';
import { BUILD, build, ROOT } from './build.js';
import { testFiles } from './selection.js';

// As when the output is piped to `head`.
process.stdout.on('error', () => process.exit(1));

const TIMINGS = join(BUILD, 'timings.json');
const UNEVENTFUL = /^\s*(ok \d|1\.\.\d|# |TAP version|$)/;

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { integration: { type: 'boolean' }, verbose: { type: 'boolean' }, jobs: { type: 'string' } },
});

function named(files, name) {
  const path = relative(ROOT, name).replaceAll('\\', '/');
  const found = files.filter((file) => file === path || file.startsWith(`${path}/`));
  if (found.length > 0) return found;
  console.error(`There is no test file at ${name}.`);
  process.exit(2);
}

// Tests reach only this machine, and not every client that they start would pass a company's proxy by.
for (const name of Object.keys(process.env)) if (/^(https?|all)_proxy$/i.test(name)) delete process.env[name];

const known = testFiles(await build(), options);
const isQuick = !options.integration && positionals.length === 0;
const timings = existsSync(TIMINGS) ? JSON.parse(readFileSync(TIMINGS, 'utf8')) : {};
// The longest first, so that no worker is left with a long file at the end.
const queue = [...new Set(positionals.length > 0 ? positionals.flatMap((name) => named(known, name)) : known)].sort(
  (a, b) => (timings[b] ?? 0) - (timings[a] ?? 0),
);
const totals = { passed: 0, failed: 0, skipped: 0, left: 0 };

function record(file, { passed, failed, skipped, seconds, cpu }) {
  if (passed + failed + skipped === 0) {
    console.log(`${file} has no test. Does it begin with \`import t from 'tap'\`?`);
    failed = 1;
  }
  totals.passed += passed;
  totals.failed += failed;
  timings[file] = seconds;
  if (passed + failed > 0)
    console.log(
      `${failed ? 'FAIL' : 'ok  '} ${file}  ${passed} passed in ${seconds.toFixed(1)} s (CPU ${cpu.toFixed(1)} s)`,
    );
}

/** Prints what went wrong, a file at a time, and counts the tests that did not run. */
async function follow(output) {
  let held = [];
  const print = () => held.length > 0 && console.log(held.join('\n'));
  for await (const line of createInterface(output)) {
    const isLeftOut = line.endsWith('# SKIP left to npm run test:integration');
    const isSkipped = !isLeftOut && /^\s*ok \d.* # (SKIP|TODO)\b/.test(line);
    if (isLeftOut) totals.left++;
    if (isSkipped) totals[isQuick || process.env.CI ? 'failed' : 'skipped']++;
    if (options.verbose) console.log(line);
    else if (isSkipped || !UNEVENTFUL.test(line)) held.push(line);
    if (!/^(not )?ok \d/.test(line)) continue;
    print();
    held = [];
  }
  print();
}

/** Feeds files to one worker process until there are none, or it dies. */
async function runWorker() {
  const worker = fork(new URL('worker.js', import.meta.url), {
    cwd: ROOT,
    // A scene is short: little of it is worth optimising, and most of what it allocates dies young.
    execArgv: ['--enable-source-maps', '--no-opt', '--max-semi-space-size=64', ...process.execArgv],
    env: { ...process.env, TAP_TIMEOUT: '0', SISKIN_QUICK_TESTS: isQuick ? '1' : '' },
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  let [file, hasFailed] = [undefined, false];
  worker.on('message', ({ report }) => {
    if (report === undefined) return;
    if (report) record(file, report);
    hasFailed ||= report?.failed > 0;
    file = queue.shift() ?? null;
    worker.send({ file });
  });
  const [[code, signal]] = await Promise.all([once(worker, 'close'), follow(worker.stdout)]);
  if (file === undefined) throw new Error('the test worker did not start');
  if (file === null && (code === 0 || hasFailed)) return;
  totals.failed++;
  console.log(`FAIL ${file ?? 'after the last file'}: the process ended with ${signal ?? code}`);
}

const jobs = Math.max(
  1,
  Number(options.jobs) || (positionals.length > 0 ? 1 : Math.min(availableParallelism() + 1, 8)),
);
await Promise.all(
  Array.from({ length: jobs }, async () => {
    do await runWorker();
    while (queue.length > 0);
  }),
);
writeFileSync(TIMINGS, JSON.stringify(timings));

if (totals.left > 0) console.log(`${totals.left} more tests run under \`npm run test:integration\`.`);
console.log(`${totals.passed} passed, ${totals.failed} failed${totals.skipped ? `, ${totals.skipped} skipped` : ''}`);
process.exitCode = totals.failed > 0 ? 1 : 0;
