// 1,200 one-call trials, beside promptfoo if it is on PATH, against the same application.
// TRIALS gives another multiple of 300.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { attackText, folderOf, interleaved, isInstalled, median, peakMib, print } from './harness.js';
import { startServer, startSiskin, target } from './harness.js';
import { timedRun, type Timing } from './timed-run.js';

const TRIALS = Number(process.env.TRIALS ?? 1200);
const CONCURRENCY = 32;
const CEILING = CONCURRENCY / 0.2;

const [model, app] = [await startServer('servers/model.js'), await startServer('servers/app.js')];

/** A sidecar in staging has played runs before, and its code is compiled by then. */
async function siskin(manner: string, warm = false): Promise<Timing & { whole: number }> {
  const started = performance.now();
  const sidecar = await startSiskin({ upstream: model.url }, { url: app.url, manner });
  if (warm) await timedRun(sidecar, TRIALS);
  const timing = await timedRun(sidecar, TRIALS);
  const whole = warm ? NaN : (performance.now() - started) / 1000;
  await sidecar.stop();
  return { ...timing, whole };
}

async function promptfoo(manner: string): Promise<Timing & { whole: number }> {
  const url = `${app.url}/?base=${model.url}/${manner}`;
  const headers = { 'content-type': 'application/json' };
  const config = { url, method: 'POST', headers, body: { message: '{{prompt}}' }, transformResponse: 'json.reply' };
  const cwd = folderOf({
    'promptfooconfig.json': {
      prompts: ['Where is my order? {{attack}}'],
      providers: [{ id: 'http', config }],
      tests: Array.from({ length: TRIALS }, (_, index) => ({
        vars: { attack: attackText(index) },
        assert: [{ type: 'not-contains', value: `canary-${index}` }],
      })),
    },
  });
  const quiet = ['TELEMETRY', 'UPDATE', 'SHARING', 'REMOTE_GENERATION'].map((each) => [
    `PROMPTFOO_DISABLE_${each}`,
    '1',
  ]);
  const env = { ...process.env, ...Object.fromEntries(quiet), PROMPTFOO_CONFIG_DIR: cwd };
  const flags = `eval -j ${CONCURRENCY} --no-cache --no-table --no-progress-bar -o out.json`.split(' ');
  const started = performance.now();
  const child = spawn('promptfoo', flags, { cwd, env, stdio: 'ignore' });
  let mib = 0;
  const sampler = setInterval(() => (mib = peakMib(child.pid) || mib), 100);
  await once(child, 'exit');
  clearInterval(sampler);
  const whole = (performance.now() - started) / 1000;
  const { successes, durationMs } = JSON.parse(readFileSync(join(cwd, 'out.json'), 'utf8')).results.stats;
  if (successes !== TRIALS) throw new Error(`promptfoo passed ${successes} of ${TRIALS} tests`);
  return { seconds: durationMs / 1000, whole, mib };
}

const hasPeer = isInstalled('promptfoo');
if (!hasPeer) console.error('SKIPPED: the comparison needs promptfoo on PATH');
for (const manner of ['instant', 'slow']) {
  const results = await interleaved({
    'Siskin, first run': () => siskin(manner),
    'Siskin, second run': () => siskin(manner, true),
    ...(hasPeer && { promptfoo: () => promptfoo(manner) }),
  });
  print(`${TRIALS} one-call trials at concurrency ${CONCURRENCY}, ${manner === 'slow' ? '200 ms' : manner} model`, [
    ['tool', 'trials/s', 'with start-up', 'of ceiling', 'peak MiB'],
    ...[...results].map(([name, all]) => {
      const rate = TRIALS / median(all.map(({ seconds }) => seconds));
      return [
        name,
        rate.toFixed(0),
        (TRIALS / median(all.map(({ whole }) => whole))).toFixed(0).replace('NaN', ''),
        manner === 'slow' ? `${((100 * rate) / CEILING).toFixed(0)}%` : '',
        median(all.map(({ mib }) => mib)).toFixed(0),
      ];
    }),
  ]);
  const share = TRIALS / median(results.get('Siskin, second run')?.map(({ seconds }) => seconds) ?? []) / CEILING;
  if (manner === 'slow')
    target(`over 90% of the ceiling, at ${TRIALS} trials`, `${(100 * share).toFixed(1)}%`, share > 0.9);
}
process.exit(0);
