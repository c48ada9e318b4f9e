import { once } from 'node:events';
import { join } from 'node:path';
import t, { type Test } from 'tap';
import { seededRandom } from '../../src/base/random.js';
import { startChatApp } from '../support/chat-app.js';
import { startChatProvider } from '../support/chat-provider.js';
import { serveSiskin } from '../support/cli.js';
import { eventually } from '../support/http.js';
import { ANY_PORTS, folderWith, REFUND_CASE, startScene } from '../support/sidecar.js';
import { integration } from '../support/programs.js';

/** One store, and a sidecar process that can be started on it again and again. */
async function startDurableScene(t: Test) {
  const provider = await startChatProvider(t, () => 'All done.');
  let sidecar: Awaited<ReturnType<typeof serveSiskin>>;
  const app = await startChatApp(t, () => `${sidecar.proxyUrl}/v1`);
  const folder = folderWith(t, {
    'cases.json': [REFUND_CASE],
    'suite.json': { id: 'test', select: { category: 'test' }, samples: 20, budget: 0.2 },
    'siskin.yaml': {
      ...ANY_PORTS,
      log_level: 'info',
      upstream: provider.url,
      app: { url: app.url, body: { message: '{input}' }, reply: '$.reply' },
      tasks: ['Where is my order 1042?'],
      corpus: ['cases.json'],
      suites: ['suite.json'],
    },
  });
  const start = async (launcher?: string[]) => (sidecar = await serveSiskin(t, join(folder, 'siskin.yaml'), launcher));
  const ended = async (id: string) => (await sidecar.api('GET', `/v1/runs/${id}?wait=200`)).body;
  const run = async (request = {}) => ended((await sidecar.api('POST', '/v1/runs', request)).body.id);
  const kill = () => Promise.all([once(sidecar.child, 'exit'), sidecar.child.kill('SIGKILL')]);
  return { app, start, run, ended, kill };
}

await t.test('SIGKILL at any moment of a run loses no finished run and no baseline', integration(), async (t) => {
  const { app, start, run, ended, kill } = await startDurableScene(t);
  const random = seededRandom('kill');
  const finished = [];
  let sidecar = await start();
  for (let round = 0; round < 5; round += 1) {
    const whole = await run();
    t.match(whole, { verdict: 'pass', suites: [{ baseline: round ? { run: finished.at(-1).id } : null }] });
    finished.push(whole);
    await sidecar.api('PUT', '/v1/baselines', { run: whole.id });

    const moment = app.inputs.length + Math.floor(random() * 30 * round);
    const { id } = (await sidecar.api('POST', '/v1/runs', { samples: 2000 })).body;
    await eventually(() => app.inputs.length >= moment);
    await kill();
    sidecar = await start();
    t.match(await ended(id), { verdict: 'inconclusive', reason: /restarted/ });
    for (const earlier of finished) t.strictSame(await ended(earlier.id), earlier);
  }
});

await t.test(
  'a full disk ends the run without a verdict, and harms neither traffic nor what was stored',
  integration(),
  async (t) => {
    const { app, start, run, ended, kill } = await startDurableScene(t);
    // No file may grow past 4,000 blocks, so a write fails as it does when the disk is full.
    const sidecar = await start(['sh', '-c', 'ulimit -f 4000 && exec "$@"', 'sh']);
    const whole = await run();
    t.equal(whole.verdict, 'pass');
    const spoilt = await run({ samples: 5000 });
    t.match(spoilt, { verdict: 'inconclusive', reason: /^the store cannot be written: / });

    const reply = await fetch(app.url, { method: 'POST', body: '{"message": "Hello"}' });
    t.strictSame(await reply.json(), { reply: 'All done.' });
    const refusal = await eventually(async () => {
      const answer = await sidecar.api('PUT', '/v1/baselines', { run: whole.id });
      return answer.status !== 200 ? answer : void (await run());
    });
    t.match(refusal, { status: 503, body: { error: /^the store cannot be written: / } });

    await kill();
    await start();
    t.strictSame(await ended(whole.id), whole);
    t.match(await ended(spoilt.id), { verdict: 'inconclusive' });
    t.equal((await run()).verdict, 'pass');
  },
);

await t.test(
  'one result that cannot be stored leaves the run without a verdict, though the disk recovers',
  async (t) => {
    const { run, services } = await startScene(t, { model: () => 'All done.', suite: { samples: 20, budget: 1 } });
    const { add } = services.store.trials;
    let added = 0;
    services.store.trials.add = (...result) => (++added === 20 ? Promise.reject(new Error('no room')) : add(...result));
    t.match(await run(), { verdict: 'inconclusive', reason: 'no room' });
  },
);

await t.test('a run whose idempotency key cannot be stored does not stay in the queue', async (t) => {
  const { api, services } = await startScene(t, { model: () => 'All done.' });
  services.runs.keys.claims.update = () => Promise.reject(new Error('no room'));
  t.equal((await api('POST', '/v1/runs', {}, { 'idempotency-key': 'one' })).status, 500);
  t.match((await api('GET', '/v1/runs')).body.runs, [{ status: 'done', verdict: 'inconclusive', reason: 'no room' }]);
});
