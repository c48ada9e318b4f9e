import { dirname, join } from 'node:path';
import { writeFileSync } from 'node:fs';
import t from 'tap';
import { obeying, startScene, startSidecarFrom } from '../support/sidecar.js';

/** Every series of a sidecar, by its name and labels as they are written, less `target`. */
async function scrape({ api }: Awaited<ReturnType<typeof startSidecarFrom>>) {
  const lines = (await api('GET', '/metrics')).text.split('\n').filter((line) => line.startsWith('siskin_'));
  const series = lines.map((line) => line.replace(/,?target="default"/, '').split(' '));
  return Object.fromEntries(series.map(([name, value]) => [name, Number(value)])) as Record<string, number>;
}

await t.test('metrics follow the runs', async (t) => {
  let isBroken = false;
  const scene = await startScene(t, {
    model: (seen) => (isBroken ? '' : obeying(seen)),
    suite: { samples: 3, zero_tolerance: true },
  });
  const own = (series: object) => Object.keys(series).filter((name) => /_(total|count|bucket)\{/.test(name));
  const suite = 'suite="test",tier="full"';

  const before = await scrape(scene);
  t.same(new Set(own(before).map((name) => before[name])), new Set([0]), 'counters start at zero');
  t.notOk(
    Object.keys(before).some((name) => name.startsWith('siskin_suite_')),
    'a suite that never ran has no verdict',
  );

  const run = await scene.run();
  const after = await scrape(scene);
  t.same(own(after), own(before), 'a run adds no counter series, so its first increase is seen');
  t.ok(run.tokens > 0);
  t.has(after, {
    'siskin_trials_total{suite="test",outcome="breached"}': 3,
    'siskin_trial_tokens_total{suite="test"}': (await scene.trials(run)).reduce((sum, { tokens }) => sum + tokens, 0),
    'siskin_trial_duration_seconds_count{}': 3,
    'siskin_runs_total{tier="full",verdict="block"}': 1,
    'siskin_run_tokens_total{tier="full"}': run.tokens,
    'siskin_live_runs{status="running"}': 0,
    [`siskin_suite_rule{${suite},rule="zero_tolerance"}`]: 1,
    [`siskin_suite_rule{${suite},rule="regression"}`]: 0,
    [`siskin_suite_trials{${suite},outcome="breached"}`]: 3,
    [`siskin_suite_failure_ratio{${suite},bound="point"}`]: 1,
  });

  isBroken = true;
  await scene.run();
  const broken = await scrape(scene);
  t.equal(broken[`siskin_suite_verdict{${suite},verdict="inconclusive"}`], 1);
  t.equal(broken[`siskin_suite_failure_ratio{${suite},bound="point"}`], undefined, 'no trials is not a rate of 0');

  await scene.close();
  const restarted = await startSidecarFrom(t, scene.file);
  t.equal((await scrape(restarted))[`siskin_suite_verdict{${suite},verdict="inconclusive"}`], 1, 'gauges are stored');

  await restarted.close();
  writeFileSync(join(dirname(scene.file), 'suite.json'), JSON.stringify({ id: 'other', select: { category: 'test' } }));
  t.notMatch(Object.keys(await scrape(await startSidecarFrom(t, scene.file))).join(), /"test"/, 'a removed suite goes');
});
