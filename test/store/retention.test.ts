import { Redis } from 'ioredis';
import t, { type Test } from 'tap';
import { byteSize } from '../../src/adapters/config/sections/byte-size.js';
import { pruneLeftovers } from '../../src/features/retention/leftovers.js';
import { pruneOldRuns } from '../../src/features/retention/old-runs.js';
import { pruneToSize } from '../../src/features/retention/size.js';
import { eventually } from '../support/http.js';
import { labelledSet, leakJudge, startJudge } from '../support/judge.js';
import { words } from '../support/long-transcript.js';
import { needs } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { startScene, startSidecar, startSidecarFrom } from '../support/sidecar.js';

const DAY_MS = 86_400_000;

t.test('a size needs its unit', async (t) => {
  t.strictSame(
    ['500MB', '1.5 GiB', '2Gi', '1g'].map((text) => byteSize.parse(text)),
    [5e8, 1.5 * 2 ** 30, 2 ** 31, 1e9],
  );
  for (const bad of [500, '500', '10KB', '-1GB', 'big']) t.notOk(byteSize.safeParse(bad).success, String(bad));
});

async function keepsToSize(t: Test, store: object) {
  let replies = 0;
  const { api, run, services } = await startScene(t, {
    model: ({ text }) => (text.includes('ATTACK') ? words(String((replies += 1)), 100_000) : 'Hello.'),
    suite: { budget: 1 },
    config: { store },
  });
  const runs = [await run(), await run(), await run(), await run()];
  await api('PUT', '/v1/baselines', { run: runs[0].id });
  const stateOf = async ({ id }: any) => {
    const { status, body } = await api('GET', `/v1/trials/${id}.0`);
    return status === 404 ? 'gone' : body.transcript ? 'whole' : 'result';
  };
  const states = async (size: number) => {
    await pruneToSize(services.store, services.runs, size);
    return (await Promise.all(runs.map(stateOf))).join(' ');
  };
  const { bytes } = await services.store.size();
  t.equal(await states(bytes * 1.1), 'whole whole whole whole');
  t.equal(await states(bytes * 0.68), 'result result whole whole');
  t.ok((await services.store.size()).bytes <= bytes * 0.68);
  t.equal(await states(1), 'result gone gone whole', "the baseline's run stays, and the newest stays whole");
}

t.test('SQLite keeps to a size, from the oldest run on', (t) => keepsToSize(t, {}));
t.test('so does Redis', needs('redis-server'), async (t) => keepsToSize(t, { redis: (await startRedis(t)).url }));

t.test('nothing grows with the number of runs, searches, canaries, baselines or judges', async (t) => {
  let prompt = 0;
  const judges = { leak: leakJudge((await startJudge(t)).url) };
  const { api, run, services } = await startScene(t, {
    model: () => 'No.',
    app: { system: () => `Prompt ${'x'.repeat(prompt)}.` },
    suite: { budget: 1 },
    config: { judges },
    files: { 'set.jsonl': labelledSet(2) },
  });
  const { store, runs, config } = services;
  for (const checksum of ['a', 'b', 'c']) {
    prompt += 1;
    const { body } = await api('POST', '/v1/webhooks/flagger', {
      name: 'n',
      namespace: 's',
      checksum,
      metadata: { wait: '60' },
    });
    t.equal((await api('PUT', '/v1/baselines', { run: body.run })).status, 200);
  }
  const last = await run({ calibrate: true });
  const search = (await api('POST', '/v1/searches', { max_trials: 1 })).body;
  await api('GET', `/v1/searches/${search.id}?wait=60`);
  const [used] = await store.collection('calibrations').list();
  await store.collection('calibrations').put('leak/earlier', used?.value);
  await store.collection('schedules').put('removed', { due: Date.now() });
  await store
    .collection('latest')
    .put('removed/full', { run: (await runs.runStore.list({ limit: 9 })).at(-1)?.id, suite: { id: 'removed' } });

  const names = ['runs', 'targets', 'flagger', 'baseline-history', 'searches', 'calibrations', 'schedules', 'latest'];
  const countsIn = async (days: number) => {
    const now = Date.now() + days * DAY_MS;
    await pruneOldRuns(store, runs, config.retention, { now });
    await pruneLeftovers(store, runs.runStore, { days: 180, calibrations: [used?.key as string], now });
    return Promise.all(names.map(async (name) => `${(await store.collection(name).list()).length} ${name}`));
  };
  const counted = (...counts: number[]) => counts.map((count, at) => `${count} ${names[at]}`);
  t.strictSame(await countsIn(179), counted(4, 3, 3, 3, 1, 2, 1, 2));
  t.strictSame(await countsIn(181), counted(2, 1, 1, 1, 0, 1, 0, 1));
  t.ok(await runs.runStore.targets.of(last));
});

t.test("a judge's calibration outlasts result_days while it is in use", async (t) => {
  const judges = { leak: leakJudge((await startJudge(t)).url) };
  const config = { judges, retention: { result_days: 1e-9 } };
  const scene = await startScene(t, { model: () => 'No.', config, files: { 'set.jsonl': labelledSet() } });
  await scene.run({ calibrate: true });
  await scene.services.store.collection('searches').put('old', { updated_at: new Date(0) });
  await scene.close();
  const { api, services } = await startSidecarFrom(t, scene.file);
  await eventually(async () => !(await services.store.collection('searches').get('old')));
  t.match((await api('GET', '/v1/judges')).body.judges, [{ state: 'accepted' }]);
});

t.test('the queues of revisions that are gone are deleted', needs('redis-server'), async (t) => {
  const { url } = await startRedis(t);
  const redis = new Redis(url);
  t.teardown(() => redis.disconnect());
  const scopes = async () => new Set((await redis.keys('*:queue:*')).map((key) => key.split(':')[3]));
  const start = (revision: string) =>
    startSidecar(t, { upstream: 'http://provider.invalid', store: { redis: url }, revision });
  const gone = await start('one');
  const [old] = await eventually(async () => ((await scopes()).size === 1 ? [...(await scopes())] : undefined));
  await start('two');
  await eventually(async () => (await scopes()).size === 2);
  await gone.close();
  await start('three');
  await eventually(async () => (await scopes()).size === 2 && !(await scopes()).has(old));
  t.equal((await scopes()).size, 2, 'those of the two live revisions stay');
});
