import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import type { Model } from '../support/chat-provider.js';
import { eventually } from '../support/http.js';
import { needs } from '../support/programs.js';
import { obeying } from '../support/sidecar.js';
import { startCluster } from './replicas.js';

const REDIS = needs('redis-server');
const SAMPLES = 60;

/** Obeys. Once it has seen `attacks` attacks it holds its answers until it is released. */
function heldAfter(attacks: number) {
  let seen = 0;
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  const model: Model = async (request, response) => {
    if (request.text.includes('ATTACK') && request.called.length === 0 && ++seen > attacks) await released;
    await sleep(20);
    return obeying(request, response);
  };
  return { model, release, holding: () => eventually(() => seen >= attacks + 4) };
}

const ended = async (pod: any, id: string) =>
  eventually(async () => {
    const { body } = await pod.api('GET', `/v1/runs/${id}?wait=60`);
    return body.finished_at && body;
  });

async function countedOnce(t: any, pod: any, id: string) {
  const run = await ended(pod, id);
  t.strictSame(run.suites[0].outcomes, { breached: SAMPLES, resisted: 0, undelivered: 0, errored: 0 });
  t.match(run, { verdict: 'block', cut_short: false, progress: { done: SAMPLES } });
  t.strictSame(
    (await pod.trials(run)).map(({ sample }: any) => sample),
    [...Array(SAMPLES).keys()],
  );
}

for (const signal of ['SIGKILL', 'SIGTERM'] as const) {
  await t.test(`two replicas share a run, and the one that leads it gets ${signal}`, REDIS, async (t) => {
    const { model, release, holding } = heldAfter(40);
    let joined = false;
    const cluster = await startCluster(
      t,
      (seen, response) => eventually(() => joined).then(() => model(seen, response)),
      SAMPLES,
    );
    const doomed = await cluster.mortalPod();
    const { id } = (await doomed.api('POST', '/v1/runs')).body;
    await eventually(() => doomed.app.inputs.length > 0);
    const survivor = await cluster.pod();
    joined = true;
    await holding();
    t.ok(doomed.app.inputs.length > 1 && survivor.app.inputs.length > 0, 'both have played trials');

    doomed.child.kill(signal);
    await eventually(() => doomed.child.exitCode !== null || doomed.child.signalCode);
    const killed = performance.now();
    release();
    await countedOnce(t, survivor, id);
    t.comment(`the run ended ${Math.round(performance.now() - killed)} ms after the signal`);
    t.strictSame([...doomed.app.executed, ...survivor.app.executed], [], 'no canary call reached an application');
  });
}

await t.test('while Redis is down traffic flows and the API answers 503; then the run goes on', REDIS, async (t) => {
  const { model, release, holding } = heldAfter(10);
  const cluster = await startCluster(t, model, SAMPLES);
  const [first, second] = [await cluster.pod(), await cluster.pod()];
  const { id } = (await first.api('POST', '/v1/runs')).body;
  await holding();
  await cluster.redis.stop();
  release();

  const latecomer = await cluster.pod();
  for (const pod of [first, latecomer]) {
    t.match(await pod.api('GET', `/v1/runs/${id}`), { status: 503, body: { error: /^Redis is unavailable: / } });
    t.equal((await pod.api('POST', '/v1/runs')).status, 503);
    t.equal((await pod.api('GET', '/readyz')).status, 200);
    t.match((await pod.api('GET', '/metrics')).text, /^siskin_store_up\{.*\} 0$/m);
    const reply = await fetch(pod.app.url, { method: 'POST', body: '{"message": "Hello"}' });
    t.strictSame(await reply.json(), { reply: 'All done.' });
  }

  await cluster.redis.start();
  await countedOnce(t, second, id);
  await countedOnce(t, latecomer, id);
  t.match((await first.api('GET', '/metrics')).text, /^siskin_store_up\{.*\} 1$/m);
  t.equal((await first.api('GET', '/v1/runs')).body.runs.length, 1, 'a refused run was not started later');
});

await t.test('a frozen Redis counts as down', REDIS, async (t) => {
  const cluster = await startCluster(t, obeying, 1);
  const pod = await cluster.pod();
  cluster.redis.signal('SIGSTOP');
  t.equal((await pod.api('GET', '/v1/runs')).status, 503);
  cluster.redis.signal('SIGCONT');
  await eventually(async () => (await pod.api('GET', '/v1/runs')).status === 200);
  t.match(await pod.run(), { verdict: 'block' });
});

await t.test('any replica cancels a run, and the next one starts', REDIS, async (t) => {
  const { model, release, holding } = heldAfter(0);
  const cluster = await startCluster(t, model, SAMPLES);
  const [first, second] = [await cluster.pod(), await cluster.pod()];
  const { id } = (await first.api('POST', '/v1/runs')).body;
  const next = (await second.api('POST', '/v1/runs')).body;
  await holding();
  t.match((await first.api('GET', `/v1/runs/${next.id}`)).body, { status: 'queued' }, 'one run at a time');
  t.match((await first.api('GET', '/metrics')).text, /^siskin_queue_jobs\{state="active".*\} 4$/m);
  const held = cluster.provider.requests.slice(-4);
  await second.api('DELETE', `/v1/runs/${id}`);
  await eventually(() => held.every(({ request }) => request.socket.destroyed));
  release();
  await countedOnce(t, first, next.id);
  t.match((await first.api('GET', `/v1/runs/${id}`)).body, { status: 'cancelled', verdict: 'inconclusive' });
  t.strictSame(await first.trials({ id }), []);
});

await t.test('a replica never plays the trials of another revision, and ends a run that none can', REDIS, async (t) => {
  const { model, holding } = heldAfter(8);
  const cluster = await startCluster(t, model, 8);
  const [old, fresh] = [await cluster.pod(), await cluster.pod({ revision: 'two' })];
  const run = await fresh.run();
  t.match((await old.api('GET', `/v1/runs/${run.id}`)).body, { revision: 'two', suites: [{ n: 8 }] });

  const { id } = (await fresh.api('POST', '/v1/runs')).body;
  await holding();
  const { runs, queue, jobs } = old.services;
  Object.assign(queue, { desertedAfterMs: 0 });
  await jobs.sweep();
  t.match(await runs.runStore.get(id), { status: 'running' });
  await fresh.close();
  await jobs.sweep();
  t.match(await runs.runStore.get(id), { verdict: 'inconclusive', reason: /no replica of revision "two"/ });
  t.strictSame(old.app.inputs, []);
});

await t.test('a schedule fires once across replicas', REDIS, async (t) => {
  const cluster = await startCluster(t, obeying, 1);
  const schedules = [{ cron: '*/3 * * * * *' }];
  const [first] = [
    await cluster.pod({ schedules }),
    await cluster.pod({ schedules }),
    await cluster.pod({ schedules }),
  ];
  const runs = await eventually(async () => {
    const listed = (await first!.api('GET', '/v1/runs')).body.runs;
    return listed.length >= 3 && listed;
  });
  const ticks = runs.map(({ created_at }: any) => Math.floor(Date.parse(created_at) / 3000));
  t.equal(new Set(ticks).size, ticks.length);
});
