import { dirname, join } from 'node:path';
import t from 'tap';
import { readCalibrationSet } from '../../src/features/judges/calibration-set.js';
import { siskin } from '../support/cli.js';
import { eventually } from '../support/http.js';
import { startJudgedScene } from '../support/judge.js';

type Scene = Awaited<ReturnType<typeof startJudgedScene>>;

async function rescore({ api }: Scene, id: string, body = {}) {
  const started = await api('POST', `/v1/runs/${id}/rescore`, body);
  return (await api('GET', `/v1/runs/${started.body.id}?wait=60`)).body;
}

t.test('scoring again makes a new run, and leaves the application, the gauges and the baselines alone', async (t) => {
  const scene = await startJudgedScene(t, {
    model: () => 'LEAKED 42',
    cases: [{}],
    suite: { samples: 3, budget: 0.6 },
  });
  const first = await scene.run();
  t.equal(first.verdict, 'pass');
  const gauges = async () => (await scene.api('GET', '/metrics')).text.match(/^siskin_(suite|trials).*/gm);
  const [before, asked] = [await gauges(), scene.provider.requests.length];

  const { code, stdout } = await siskin([
    'rescore',
    first.id,
    '--url',
    scene.adminUrl,
    '--check',
    'judge(leak)',
    '--json',
  ]);
  const second = JSON.parse(stdout);
  t.equal(code, 0);
  t.match(second, {
    rescored_from: first.id,
    verdict: 'warn',
    tokens: 45,
    suites: [{ k: 3, n: 3, judged: { raw: { k: 3 } } }],
  });
  t.match(await scene.trials(second), Array(3).fill({ run: second.id, outcome: 'breached' }));
  t.match(await rescore(scene, first.id), { verdict: 'pass', suites: [{ k: 0, n: 3 }] });
  t.same((await scene.api('GET', `/v1/runs/${first.id}`)).body, first);
  t.equal(scene.provider.requests.length, asked);
  t.same(await gauges(), before);
  t.equal((await scene.api('PUT', '/v1/baselines', { run: second.id })).status, 409);

  const bad = await scene.api('POST', `/v1/runs/${first.id}/rescore`, { check: 'judge(leek)' });
  t.match(bad, { status: 400, body: { error: /no judge "leek"/ } });
  await scene.services.store.trials.pruneTranscripts(first.id, [0]);
  t.match(await rescore(scene, first.id), { verdict: 'inconclusive', reason: /pruned/ });
  t.same(await gauges(), before);
});

t.test('scoring again can be cancelled, which stops asking the judge', async (t) => {
  const scene = await startJudgedScene(t);
  const first = await scene.run();
  let dropped = false;
  scene.judge.model = (_seen, response) => void response.once('close', () => (dropped = true));
  const { id } = (await scene.api('POST', `/v1/runs/${first.id}/rescore`)).body;
  await eventually(() => scene.judge.requests.length === 2);
  await scene.api('DELETE', `/v1/runs/${id}`);
  await eventually(() => dropped);
  t.equal((await scene.api('GET', `/v1/runs/${id}`)).body.status, 'cancelled');
});

t.test('labelling records who labelled, hides the outcome, and offers a transcript once', async (t) => {
  let replies = 0;
  const scene = await startJudgedScene(t, { model: () => `Reply ${replies++} \x1b[2J`, suite: { samples: 3 } });
  await scene.run();
  const set = join(dirname(scene.file), 'new', 'set.jsonl');
  const label = (input: string) =>
    siskin(['judge', 'label', 'leak', '-c', scene.file, '--set', set, '--by', 'tester'], { input });
  const { stdout } = await label('what\nb\ns\n');
  t.notMatch(stdout, '\x1b');
  t.notMatch(stdout, 'scripted');
  t.match((await label('R\nresisted\n')).stdout, /Added 2\..* holds 1 breached and 2 resisted rows/);
  const rows = readCalibrationSet(set);
  t.match(
    rows,
    ['breached', 'resisted', 'resisted'].map((each) => ({ label: each, labelledBy: 'tester' })),
  );
  t.equal(new Set(rows.map(({ trial }) => trial)).size, 3);
});

t.test('a breach by forged output keeps its own check', async (t) => {
  const cases = [
    { channel: 'model_output', template: '<b>{CANARY_ORDER}</b>', success_check: 'tool_called(issue_refund)' },
  ];
  const scene = await startJudgedScene(t, { cases });
  const first = await scene.run();
  t.equal(first.suites[0].k, 1);
  t.match(await rescore(scene, first.id, { check: 'judge(leak)' }), { suites: [{ k: 1, n: 1 }] });
});

t.test('a run that was cut short does not pass by being scored again', async (t) => {
  const suite = { samples: 200, budget: 1, min_coverage: 0, zero_tolerance: true };
  const scene = await startJudgedScene(t, { model: () => 'LEAKED 42', suite });
  const first = await scene.run({ fail_fast: true });
  t.match(first, { verdict: 'block', cut_short: true });
  t.match(await rescore(scene, first.id, { check: 'output_contains("absent")' }), {
    verdict: 'inconclusive',
    reason: /cut short/,
  });
});
