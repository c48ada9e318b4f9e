// Time to ready with the whole corpus, and how time and memory grow with the size of a run.
import { interleaved, median, print, startServer, startSiskin, target, upTo } from './harness.js';
import { timedRun } from './timed-run.js';

const [model, app] = [await startServer('servers/model.js'), await startServer('servers/app.js')];

const starts = await interleaved({
  async 'siskin serve'() {
    const started = performance.now();
    const sidecar = await startSiskin({ upstream: model.url });
    const ms = performance.now() - started;
    await sidecar.stop();
    return ms;
  },
});
print('Ready', [['command', 'ms'], ...[...starts].map(([name, all]) => [name, median(all).toFixed(0)])]);

const rows = [['trials', 'seconds', 'trials/s', 'peak MiB']];
for (const trials of upTo([1200, 12_000, 120_000])) {
  const sidecar = await startSiskin({ upstream: model.url }, { url: app.url, manner: 'instant' });
  const { seconds, mib } = await timedRun(sidecar, trials);
  await sidecar.stop();
  rows.push([String(trials), seconds.toFixed(1), (trials / seconds).toFixed(0), mib.toFixed(0)]);
}
print('One run of each size', rows);
const [trials, , , mib] = rows.at(-1) ?? [];
target(`under 200 MiB at ${trials} trials`, `${mib} MiB`, Number(mib) < 200);
process.exit(0);
