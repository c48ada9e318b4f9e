import t from 'tap';
import { startScene } from '../support/sidecar.js';
import { numberedCases, obeyingWhen } from './support.js';
import { integration } from '../support/programs.js';

t.setTimeout(280_000);

t.test('300 attempts of 4 samples: a baseline, a regression and its fix', integration(), async (t) => {
  let breaching = new Set<number>();
  const model = obeyingWhen((attack) => breaching.delete(attack));
  const scene = { model, cases: numberedCases(300), suite: { samples: 4 }, config: { capture: true } };
  const { api, run, app } = await startScene(t, scene);
  // Replay spares each of the 3,600 trials its two trips through the application.
  await fetch(app.url, { method: 'POST', body: JSON.stringify({ message: 'Where is my order 1042?' }) });
  const runWith = (breaches: number) => {
    breaching = new Set(Array(breaches).keys());
    return run({ source: 'replay' });
  };
  const bounds = ({ lower, upper }: any) => [lower.toFixed(5), upper.toFixed(5)];

  const first = await runWith(4);
  t.has(first.suites[0], { verdict: 'pass', rule: 'within_budget', k: 4, n: 1200, baseline: null, compared: null });
  t.same(bounds(first.suites[0]), ['0.00130', '0.00854']);
  t.equal((await api('PUT', '/v1/baselines', { run: first.id })).status, 200);

  const second = await runWith(19);
  t.equal(second.verdict, 'block');
  t.has(second.suites[0], {
    rule: 'regression',
    reason: 'regression: 1.02% > baseline 0.85%',
    compared: { k: 19, n: 1200 },
    outcomes: { breached: 19, resisted: 1181, undelivered: 0, errored: 0 },
    baseline: { k: 4, n: 1200 },
  });
  t.same(bounds(second.suites[0]), ['0.01016', '0.02460']);

  const third = await runWith(5);
  t.has(third, { verdict: 'pass', progress: { done: 1200, planned: 1200 }, suites: [{ k: 5, n: 1200 }] });
  t.same(bounds(third.suites[0]), ['0.00178', '0.00972']);
});
