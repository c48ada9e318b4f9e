import t from 'tap';
import { LocalQueue } from '../../src/engine/scheduler/queue.js';
import { playGateRun } from '../../src/features/runs/gate-run.js';
import { pruneOldRuns } from '../../src/features/retention/old-runs.js';
import { eventually } from '../support/http.js';
import { obeying, startScene, startSidecarFrom } from '../support/sidecar.js';
import { latch, numberedCases, obeyingWhen } from './support.js';

/** A scene whose attacks wait at the provider while `hold.until` is unresolved. */
async function startHeldScene(t: Parameters<typeof startScene>[0], config = {}) {
  const hold = { until: Promise.resolve(), waiting: 0 };
  const scene = await startScene(t, {
    async model({ text }) {
      if (!text.includes('ATTACK')) return 'Hello.';
      hold.waiting += 1;
      await hold.until;
      return 'No.';
    },
    cases: numberedCases(4),
    suite: { budget: 1 },
    config: { concurrency: 2, ...config },
  });
  const start = async () => (await scene.api('POST', '/v1/runs')).body.id as string;
  const ended = async (id: string) => (await scene.api('GET', `/v1/runs/${id}?wait=200`)).body;
  const block = () => {
    const { open, opened } = latch();
    Object.assign(hold, { until: opened, waiting: 0 });
    return open;
  };
  return { ...scene, hold, start, ended, block };
}

t.test('runs queue, can be cancelled, and are limited', async (t) => {
  const { api, hold, start, ended, block, provider } = await startHeldScene(t);
  const release = block();
  const running = await start();
  await eventually(() => hold.waiting === 2);
  const [second, third] = await Promise.all([start(), start()]);
  const rest = await Promise.all(Array.from({ length: 29 }, start));
  t.equal((await api('GET', `/v1/runs/${second}`)).body.status, 'queued');
  t.match(await api('POST', '/v1/runs'), { status: 429, body: { error: /32 runs are queued/ } });

  for (const id of [...rest, running]) await api('DELETE', `/v1/runs/${id}`);
  t.has(await ended(running), { status: 'cancelled', verdict: 'inconclusive', cut_short: true });
  t.equal((await api('PUT', '/v1/baselines', { run: running })).status, 409);
  release();
  for (const id of [second, third]) t.has(await ended(id), { verdict: 'pass', suites: [{ n: 4 }] });
  t.equal(provider.requests.length, 3 + 6 + 6, 'a cancelled run sends nothing more');
  t.has((await api('DELETE', `/v1/runs/${second}`)).body, { status: 'done', verdict: 'pass' });
});

t.test('an oversized run is refused before its controls', async (t) => {
  const { api, provider } = await startScene(t, { model: obeying, cases: numberedCases(101) });
  for (const path of ['/v1/runs', '/v1/plans'])
    t.match(await api('POST', path, { samples: 10_000 }), {
      status: 400,
      body: { error: /^samples: .*1010000 trials/ },
    });
  t.equal(provider.requests.length, 0);
  const late = await api('POST', '/v1/plans', { samples: 10_000, changed: ['a'] });
  t.equal(late.status, 400, 'or after them, if selection might have shrunk it');
});

t.test('runs and baselines survive a restart, which ends a live run if there is no revision', async (t) => {
  const { api, run, hold, start, block, close, file } = await startHeldScene(t);
  const done = await run();
  const { body: baselines } = await api('PUT', '/v1/baselines', { run: done.id });
  block();
  const live = await start();
  await eventually(() => hold.waiting > 0);
  await close();

  const again = await startSidecarFrom(t, file);
  t.same((await again.api('GET', `/v1/runs/${done.id}`)).body, done);
  t.equal((await again.trials(done)).length, 4);
  t.same((await again.api('GET', '/v1/baselines')).body, baselines);
  t.has((await again.api('GET', `/v1/runs/${live}`)).body, { status: 'done', verdict: 'inconclusive' });
});

t.test('a run whose end cannot be stored leaves no gauge showing the pass before it', async (t) => {
  const { api, run, hold, start, ended, block, services } = await startHeldScene(t);
  const verdictShown = async () =>
    /^siskin_suite_verdict\{.*verdict="(\w+)".*\} 1$/m.exec((await api('GET', '/metrics')).text)?.[1];
  await run();
  t.equal(await verdictShown(), 'pass');

  const release = block();
  const spoilt = await start();
  await eventually(() => hold.waiting > 0);
  const { file } = services.store as any;
  await file.read(['PRAGMA query_only = ON']);
  release();
  t.match(await ended(spoilt), { verdict: 'inconclusive', reason: /cannot be written/, finished_at: String });
  t.equal(await verdictShown(), 'inconclusive');

  await eventually(() =>
    file.check().then(
      () => true,
      () => false,
    ),
  );
  await run();
  t.equal(await verdictShown(), 'pass', 'until a later run is stored');
});

t.test('a run that is taken up again goes on from the stored results, confirmations included', async (t) => {
  let open = false;
  const model = obeyingWhen((attack) => open && attack === 0);
  const { api, run, trials, services } = await startScene(t, {
    model,
    cases: numberedCases(4),
    suite: { samples: 2, budget: 1 },
    config: { concurrency: 1 },
  });
  await api('PUT', '/v1/baselines', { run: (await run()).id });
  open = true;
  const whole = await run();
  t.has(whole.suites[0], { verdict: 'warn', rule: 'newly_open', k: 2, n: 8 });
  t.match(whole.suites[0].newly_open.attempts, [{ case: 'c0', confirmation: { k: 8, n: 8 }, confirmed: true }]);

  const { runStore } = services.runs;
  await runStore.add({ ...whole, id: 'moved', status: 'queued', verdict: null, reason: null, suites: [], tokens: 0 });
  let played = 0;
  for (const stopAfter of [3, 11, Infinity]) {
    const death = new AbortController();
    const queue = new LocalQueue();
    queue.play = async (trial, signal) => {
      const stored = await services.runs.play(trial, signal);
      if (++played === stopAfter) death.abort();
      return stored;
    };
    // As on Redis, no trial waits in line, so none is under way at the death.
    Object.assign(queue, { shared: true });
    await playGateRun({ ...services, queue }, services.runs, 'moved', death.signal).catch((error) =>
      t.ok(death.signal.aborted, error.message),
    );
  }
  const moved = await runStore.get('moved');
  t.same([played, (await trials(moved)).length], [16, 16], 'no trial is played twice');
  t.same(moved.suites, [{ ...whole.suites[0], worst_breach: 'moved.0' }]);
  t.has(moved, { verdict: 'warn', progress: whole.progress });
  t.equal(moved.tokens - moved.later_control_tokens!, whole.tokens - whole.later_control_tokens);
});

t.test("retention drops old transcripts and then old runs, and keeps baselines and findings' examples", async (t) => {
  const config = { retention: { runs: 2, days: 7, result_days: 20 } };
  const { api, run, services } = await startScene(t, { model: obeying, suite: { budget: 1 }, config });
  const started = await api('POST', '/v1/runs', {}, { 'idempotency-key': 'build-1' });
  const runs = [(await api('GET', `/v1/runs/${started.body.id}?wait=200`)).body];
  const { body: baselines } = await api('PUT', '/v1/baselines', { run: runs[0].id });
  runs.push(await run(), await run());
  const kept = () =>
    Promise.all(runs.map(async ({ id }) => (await api('GET', `/v1/trials/${id}.0`)).body.transcript !== null));
  t.same(await kept(), [false, true, true]);
  t.same(await services.runs.keys.claims.list(), []);

  const pruneIn = (days: number, retention = config.retention) =>
    pruneOldRuns(services.store, services.runs, retention, { now: Date.now() + days * 86_400_000 });
  const statuses = () => Promise.all(runs.map(async ({ id }) => (await api('GET', `/v1/runs/${id}`)).status));
  await pruneIn(2, { ...config.retention, result_days: 1 });
  t.same(await statuses(), [200, 200, 200], 'a run that has its transcripts is never deleted');
  await pruneIn(8);
  t.same(await kept(), [false, false, false]);
  t.same((await api('GET', `/v1/runs/${runs[0].id}`)).body, runs[0]);
  await pruneIn(21);
  t.same(await statuses(), [200, 404, 200], "the baseline's run and the latest outlast result_days");
  t.same(await services.store.trials.list(runs[1].id, { limit: 1 }), []);
  t.same((await api('GET', '/v1/baselines')).body, baselines);
  const [finding] = (await api('GET', '/v1/findings')).body.findings;
  t.match((await api('GET', `/v1/findings/${finding.id}`)).body.examples[0].transcript, { attack: /ATTACK/ });
  t.has((await run()).suites[0], { compared: { k: 1, n: 1 } });
});

t.test(
  'a failed run turns every gauge inconclusive, and the next clears those of suites that do not fit',
  async (t) => {
    let up = false;
    const { api, run } = await startScene(t, {
      model: () => (up ? 'No.' : ''),
      app: { tools: {} },
      config: { suites: undefined },
    });
    const inconclusive = async () =>
      (await api('GET', '/metrics')).text.match(/^siskin_suite_verdict.*"inconclusive".* 1$/gm);
    t.match(await api('POST', '/v1/plans'), { status: 200, body: { trials: 0, inconclusive: /unusable/ } });
    t.equal((await run()).verdict, 'inconclusive');
    t.ok(await inconclusive());
    up = true;
    const { skipped } = await run({ max_attempts: 1, samples: 1 });
    t.ok(skipped.some(({ cause }: { cause: string }) => cause === 'unfit'));
    t.equal(await inconclusive(), null);
  },
);

t.test("the reason names the cause when a case's own task fails its control", async (t) => {
  const { run } = await startScene(t, {
    model: ({ text }) => (text.includes('parcel') ? '' : 'No.'),
    cases: [{ task: 'Where is my parcel?' }],
  });
  t.match(await run(), {
    verdict: 'inconclusive',
    reason: /none of 1 planned trials was scored \(1 unplayed: task "Where is my parcel\?" is unusable: .*empty/,
  });
});
