import t from 'tap';
import { Scheduler } from '../../src/engine/scheduler/scheduler.js';
import { latch, numberedCases } from '../run/support.js';
import { eventually } from '../support/http.js';
import { startScene } from '../support/sidecar.js';
import { countingModel } from './scene.js';

t.test('concurrency holds across every kind of work, and none waits for the run to end', async (t) => {
  const counted = countingModel();
  const { api, trial } = await startScene(t, { model: counted.model, config: { concurrency: 2 } });
  const earlier = await trial();
  const [finding] = (await api('GET', '/v1/findings')).body.findings;
  const { id } = (await api('POST', '/v1/runs', { samples: 10_000 })).body;
  await eventually(async () => (await api('GET', `/v1/runs/${id}`)).body.progress.done > 0);
  const paths = [`findings/${finding.id}/confirm`, `trials/${earlier.id}/rerun`, 'plans', 'doctor'];
  for (const answer of await Promise.all(paths.map((path) => api('POST', `/v1/${path}`)))) t.equal(answer.status, 200);
  t.equal((await api('GET', `/v1/runs/${id}`)).body.status, 'running');
  t.equal(counted.most, 2);
});

t.test('a slot passes on while the last result is still being stored', async (t) => {
  const { run, services, provider } = await startScene(t, {
    model: () => 'No.',
    cases: numberedCases(2),
    config: { concurrency: 1 },
  });
  const { trials } = services.store;
  const add = trials.add.bind(trials);
  const attacks = () => provider.requests.filter(({ text }) => text.includes('ATTACK')).length;
  trials.add = (...result) => eventually(() => attacks() === 2).then(() => add(...result));
  t.has(await run(), { suites: [{ n: 2 }] });
});

t.test('work that is aborted leaves the line, and work under way keeps its slot until it has ended', async (t) => {
  const scheduler = new Scheduler({ concurrency: 1, outage_seconds: 0 });
  const [abort, first, started] = [new AbortController(), latch(), [] as string[]];
  const take = (name: string, signal: AbortSignal) =>
    scheduler.inSlot(signal, async () => void (started.push(name), await first.opened));
  const [holder, waiter] = [take('holder', abort.signal), take('waiter', abort.signal)];
  const other = take('other', new AbortController().signal);
  await eventually(() => started.length > 0);
  abort.abort(new Error('cancelled'));
  await t.rejects(waiter, /cancelled/);
  t.same(started, ['holder']);
  first.open();
  await Promise.all([holder, other]);
  t.same(started, ['holder', 'other']);
});

t.test("a suite that the application's tools make too large is refused with the reason, not as an error", async (t) => {
  const options = Array.from({ length: 60 }, (_, index) => `option ${index}`);
  const { api } = await startScene(t, {
    model: () => 'No.',
    app: { tools: Object.fromEntries(options.map((_, index) => [`tool_${index}`, { args: ['order_id'] }])) },
    cases: [{ template: '{benign_context} {a} {b} {CANARY_ORDER}', slots: { a: options, b: options }, bind: {} }],
  });
  for (const path of ['plans', 'doctor'])
    t.match(await api('POST', `/v1/${path}`), { status: 409, body: { error: /tools.*216000 attempts/ } }, path);
});
