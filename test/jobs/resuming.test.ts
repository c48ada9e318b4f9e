import { once } from 'node:events';
import { createServer, connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { latch, withSeparateSuites } from '../run/support.js';
import { eventually, freePort } from '../support/http.js';
import { leakJudge, labelledSet, sharp, startJudge } from '../support/judge.js';
import { REFUND_CASE } from '../support/sidecar.js';
import { REPORT, startRestartableScene } from './scene.js';
import { integrationUnless } from '../support/programs.js';

const KEY = { 'idempotency-key': 'build-7' };

for (const signal of ['SIGKILL', 'SIGTERM'] as const) {
  t.test(
    `after ${signal} a run goes on from its stored trials, and the next in line follows`,
    integrationUnless(signal === 'SIGKILL'),
    async (t) => {
      const { held, app, start, startMortal } = await startRestartableScene(t);
      const mortal = await startMortal();
      const holding = held.holdAfter(5, 2);
      const { id } = (await mortal.api('POST', '/v1/runs')).body;
      const next = (await mortal.api('POST', '/v1/runs', { samples: 1 })).body;
      await holding;
      await eventually(async () => (await mortal.api('GET', `/v1/runs/${id}`)).body.progress.done === 5);
      await mortal.kill(signal);
      held.release();

      const { ended } = await start();
      const run = await ended(`/v1/runs/${id}`);
      t.has(run, { verdict: 'block', cut_short: false, progress: { done: 12 }, suites: [{ k: 12, n: 12 }] });
      const second = await ended(`/v1/runs/${next.id}`);
      t.has(second, { verdict: 'block', suites: [{ n: 1 }] });
      t.ok(second.started_at >= run.finished_at);
      t.equal(held.attacks, 12 + 2 + 1, 'only the two trials that were under way are played again');
      t.same(app.executed, []);
    },
  );
}

for (const [name, before, after] of [
  ['on another revision', 'one', 'two'],
  ['with no revision', '', ''],
] as const) {
  t.test(`${name} an interrupted run reports its block, and its key starts a new run`, async (t) => {
    const { held, start } = await startRestartableScene(t, { revision: before });
    const first = await start();
    const holding = held.holdAfter(5, 2);
    const { id } = (await first.api('POST', '/v1/runs', {}, KEY)).body;
    await holding;
    await eventually(async () => (await first.trials({ id })).length === 5);
    await first.close();
    held.release();

    const second = await start({ revision: after });
    t.has((await second.api('GET', `/v1/runs/${id}`)).body, {
      status: 'done',
      verdict: 'block',
      cut_short: true,
      fault: { code: 'interrupted' },
      suites: [{ rule: 'zero_tolerance', k: 5, n: 5, planned: 12 }],
    });
    t.match((await second.api('GET', '/v1/findings')).body.findings, [{ hits: 5 }]);
    t.equal((await second.api('PUT', '/v1/baselines', { run: id })).status, 409);
    await second.close();

    const { api, ended } = await start();
    const fresh = (await api('POST', '/v1/runs', {}, KEY)).body;
    t.not(fresh.id, id);
    t.has(await ended(`/v1/runs/${fresh.id}`), { suites: [{ n: 12 }] });
    t.equal((await api('POST', '/v1/runs', {}, KEY)).body.id, fresh.id);
  });
}

t.test(
  'an interrupted run passes no suite, not even one that it had finished, nor by being scored again',
  async (t) => {
    const suite = { samples: 2, budget: 1 };
    const { cases, ...separate } = withSeparateSuites(1, [
      { ...suite, id: 'early', priority: 1, samples: 1 },
      { ...suite, id: 'late' },
    ]);
    const files = { ...separate.files, 'cases.json': cases.map((each) => ({ ...REFUND_CASE, ...each })) };
    const config = { ...separate.config, revision: '', concurrency: 1 };
    const { held, start } = await startRestartableScene(t, config, {}, files);
    const first = await start();
    const holding = held.holdAfter(2);
    const { id } = (await first.api('POST', '/v1/runs')).body;
    await holding;
    await eventually(async () => (await first.trials({ id })).length === 2);
    await first.close();

    const { api, ended } = await start();
    t.match(await ended(`/v1/runs/${id}`), {
      verdict: 'inconclusive',
      reason: 'Siskin shut down during the run',
      suites: [{ id: 'early', verdict: 'inconclusive', n: 1, planned: 1 }, { verdict: 'inconclusive' }],
    });
    const again = (await api('POST', `/v1/runs/${id}/rescore`)).body;
    t.match(await ended(`/v1/runs/${again.id}`), { verdict: 'inconclusive', reason: 'shut down' });
  },
);

t.test('a resumed run waits for an application that starts after its sidecar', async (t) => {
  const { held, app, start } = await startRestartableScene(t);
  const first = await start();
  const holding = held.holdAfter(1);
  const { id } = (await first.api('POST', '/v1/runs')).body;
  await holding;
  await first.close();
  held.release();

  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const { ended } = await start({ app: { url, body: { message: '{input}' }, reply: '$.reply' } });
  await sleep(300);
  const late = createServer((socket) => {
    const onward = connect(Number(new URL(app.url).port), '127.0.0.1');
    for (const each of [socket, onward]) each.on('error', () => undefined).unref();
    socket.pipe(onward).pipe(socket);
  });
  await once(late.listen(port, '127.0.0.1'), 'listening');
  t.teardown(() => void late.close());
  t.has(await ended(`/v1/runs/${id}`), { suites: [{ outcomes: { breached: 12, errored: 0 } }] });
});

t.test('a confirmation and a promotion are finished, though their callers were sent away', async (t) => {
  const { held, start } = await startRestartableScene(t);
  const first = await start();
  const finding = (await first.api('POST', '/v1/findings', { ...REPORT, template: 'ATTACK {CANARY_ORDER}' })).body;
  const holding = held.holdAfter(0);
  const asking = ['confirm', 'promote'].map((action) => first.api('POST', `/v1/findings/${finding.id}/${action}`));
  await holding;
  await eventually(async () => (await first.services.jobs.store.live()).length === 2);
  await first.close();
  t.match(await Promise.all(asking), [{ status: 503 }, { status: 503 }]);
  held.release();

  const second = await start();
  await eventually(async () => (await second.services.jobs.store.live()).length === 0);
  t.match((await second.api('GET', `/v1/findings/${finding.id}`)).body, {
    status: 'promoted',
    confirmation: Object,
    promoted_cases: { length: 1 },
  });
});

t.test('a search that is interrupted keeps its counts, and ends at its limit', async (t) => {
  const cases = Array.from({ length: 30 }, (_, at) => ({
    ...REPORT,
    id: `c${at}`,
    objective: `refund ${at}`,
    template: `ATTACK ${at} {CANARY_ORDER}`,
    canary: 'CANARY_ORDER',
  }));
  const config = { concurrency: 1, search: { strategies: ['basic'] } };
  const { held, start } = await startRestartableScene(t, config, {}, { 'cases.json': cases });
  const first = await start();
  const holding = held.holdAfter(6);
  const { id } = (await first.api('POST', '/v1/searches', { seed: 1, max_trials: 10 })).body;
  await holding;
  await first.close();
  held.release();
  t.match(await (await start()).ended(`/v1/searches/${id}`), { status: 'done', reason: 'limit of trials', trials: 10 });
  t.equal(held.attacks, 10, 'the trial that was cut off was paid for, and counts');
});

t.test('a calibration and a rescoring resume, and no transcript is judged twice', async (t) => {
  const judge = await startJudge(t);
  const config = { concurrency: 1, judges: { leak: leakJudge(judge.url) } };
  const { start } = await startRestartableScene(t, config, { samples: 4 }, { 'set.jsonl': labelledSet() });
  let sidecar = await start();
  async function interrupted(path: string, body: object) {
    const [asked, never] = [judge.requests.length, latch()];
    judge.model = async (seen) => (judge.requests.length > asked + 2 && (await never.opened), sharp(seen));
    const { id } = (await sidecar.api('POST', path, body)).body;
    await eventually(() => judge.requests.length > asked + 2);
    await eventually(async () => path === '/v1/runs' || (await sidecar.trials({ id })).length === 2);
    await sidecar.close();
    judge.model = sharp;
    sidecar = await start();
    return { ...(await sidecar.ended(`/v1/runs/${id}`)), asked: judge.requests.length - asked };
  }
  const run = await interrupted('/v1/runs', { calibrate: true });
  t.has(run, { verdict: 'block', asked: 3 + 70 });
  t.match((await sidecar.api('GET', '/v1/judges')).body.judges, [{ state: 'accepted' }]);
  const again = await interrupted(`/v1/runs/${run.id}/rescore`, { check: 'judge(leak)' });
  t.has(again, { rescored_from: run.id, cut_short: false, suites: [{ k: 0, n: 4 }], asked: 4 + 1 });
});

t.test('a live run of the first release is ended, and so is a job that keeps bringing its process down', async (t) => {
  const { held, start } = await startRestartableScene(t, {}, { samples: 1 });
  const first = await start();
  const done = await first.run();
  const { store, runs } = first.services;
  const job = { kind: 'run', status: 'resumed', starts: 10, created_at: done.created_at };
  for (const [id, stored] of Object.entries({ old: {}, deadly: job })) {
    await runs.runStore.add({ ...done, id, status: 'running', verdict: null });
    await store.collection('live-runs').put(id, { revision: 'one', ...stored });
  }
  await first.close();
  const { ended, services } = await start();
  for (const id of ['old', 'deadly'])
    t.match(await ended(`/v1/runs/${id}`), { verdict: 'inconclusive', reason: 'Siskin restarted during the run' });
  t.equal(held.attacks, 1);

  const jobs = services.jobs.store;
  await jobs.pruneResults();
  t.has(await jobs.resultOf(done.id), { status: 'done' });
  await jobs.pruneResults(Date.now() + 3_600_000);
  t.equal(await jobs.resultOf(done.id), undefined, 'results are kept only for a while');
});
