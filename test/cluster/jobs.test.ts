import t from 'tap';
import { countingModel, holdingModel, REPORT } from '../jobs/scene.js';
import { eventually } from '../support/http.js';
import { needs } from '../support/programs.js';
import { startCluster } from './replicas.js';

const REDIS = needs('redis-server');

await t.test('concurrency is for all replicas and all kinds of work together', REDIS, async (t) => {
  const counted = countingModel();
  const cluster = await startCluster(t, counted.model, 10_000);
  const pods = [await cluster.pod({ concurrency: 2 }), await cluster.pod({ concurrency: 2 })];
  const { api } = pods[0]!;
  const finding = (await api('POST', '/v1/findings', REPORT)).body;
  const { id } = (await api('POST', '/v1/runs')).body;
  await eventually(async () => (await api('GET', `/v1/runs/${id}`)).body.progress.done > 0);
  const paths = [`/v1/findings/${finding.id}/confirm`, '/v1/plans'];
  for (const answer of await Promise.all(pods.flatMap((pod) => paths.map((path) => pod.api('POST', path)))))
    t.equal(answer.status, 200);
  t.equal(counted.most, 2);
});

await t.test('the pace is for all replicas together', REDIS, async (t) => {
  const cluster = await startCluster(t, () => 'No.', 1);
  const config = { requests_per_minute: 600 };
  const pods = [await cluster.pod(config), await cluster.pod(config)];
  const started = performance.now();
  await Promise.all(pods.flatMap((pod) => [1, 2, 3].map(() => pod.api('POST', '/v1/plans'))));
  t.ok(performance.now() - started >= (cluster.provider.requests.length - 1) * 100);
  t.ok(cluster.provider.requests.length >= 6);
});

await t.test('another replica takes over a search and a confirmation', REDIS, async (t) => {
  const held = holdingModel();
  const cluster = await startCluster(t, held.model, 1);
  const config = { search: { strategies: ['basic'] } };
  const leaver = await cluster.pod(config);
  const finding = (await leaver.api('POST', '/v1/findings', REPORT)).body;
  const holding = held.holdAfter(0);
  const { id } = (await leaver.api('POST', '/v1/searches', { max_trials: 20 })).body;
  await holding;
  const asked = leaver.api('POST', `/v1/findings/${finding.id}/confirm`);
  await eventually(async () => (await leaver.services.jobs.store.live('confirmation'))[0]?.status === 'running');
  const heir = await cluster.pod(config);
  await leaver.close();
  t.equal((await asked).status, 503);
  held.release();
  t.match((await heir.api('GET', `/v1/searches/${id}?wait=200`)).body, { status: 'done', findings: { length: 1 } });
  await eventually(async () => (await heir.services.jobs.store.live()).length === 0);
  t.equal((await heir.api('GET', `/v1/findings/${finding.id}`)).body.status, 'confirmed');
});
