import t from 'tap';
import { eventually } from '../support/http.js';
import { startScene } from '../support/sidecar.js';

t.test('a schedule starts runs by itself', async (t) => {
  const scene = await startScene(t, {
    model: () => 'Fine.',
    config: { schedules: [{ cron: '* * * * * *', samples: 2 }] },
  });
  const run = await eventually(async () =>
    (await scene.api('GET', '/v1/runs')).body.runs.find(({ status }: any) => status === 'done'),
  );
  t.match(run, { tier: 'nightly', suites: [{ k: 0, n: 2 }] });
});

t.test('a schedule that could never run stops start-up', async (t) => {
  const start = (schedules: unknown[]) => startScene(t, { model: () => 'Fine.', config: { schedules } });
  await t.rejects(start(['61 3 * * *']), /siskin\.yaml:\d+: schedules\[0\]\.cron: cannot be scheduled/);
  await t.rejects(start([{ cron: '0 3 * * *', timezone: 'Mars/Olympus' }]), /cannot be scheduled/);
  await t.rejects(
    start([{ cron: '0 3 * * *', samples: 10_001 }]),
    /siskin\.yaml:\d+: schedules\[0\]\.samples: .*10000/,
  );
  await t.rejects(start([{ cron: '0 3 * * *', suites: ['tset'] }]), /schedules\[0\]\.suites: .*did you mean "test"/);
});
