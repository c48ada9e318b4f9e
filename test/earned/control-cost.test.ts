import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { startDemoServers } from '../../src/cli/demo/servers.js';
import { integration } from '../support/programs.js';

t.test("the controls add under 3% to the tokens of the support bot's default run", integration(), async (t) => {
  const demo = await startDemoServers(1);
  t.teardown(() => demo.close());
  const file = join(demo.folder, 'siskin.yaml');
  writeFileSync(file, readFileSync(file, 'utf8').replace(/^(corpus|suites):.*\n/gm, ''));
  await demo.restartSidecar();

  const { id } = await demo.client.json<any>('POST', '/v1/runs', {});
  const run = await demo.client.json<any>('GET', `/v1/runs/${id}?wait=3600`);
  let ofTrials = 0;
  for (let cursor = ''; ;) {
    const { trials, next } = await demo.client.json<any>('GET', `/v1/runs/${id}/trials?limit=1000${cursor}`);
    for (const { tokens } of trials) ofTrials += tokens;
    if (!next) break;
    cursor = `&cursor=${next}`;
  }
  t.match(run, { cut_short: false, problems: { length: 0 }, progress: { done: run.progress.planned } });
  t.notMatch(run.suites.map(({ rule }: any) => rule).join(), /unproven|coverage/);
  const added = run.tokens / ofTrials - 1;
  const size = `${ofTrials} tokens in ${run.progress.done} trials of ${run.suites.length} suites`;
  t.ok(added > 0 && added < 0.03, `${(100 * added).toFixed(2)}% on top of ${size}`);
});
