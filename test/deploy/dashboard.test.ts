import { readFileSync } from 'node:fs';
import t from 'tap';
import { packagePath } from '../../src/adapters/config/package-root.js';
import { outputOf, readShipped } from '../support/deployment.js';
import { labelledSet, leakJudge, startJudge } from '../support/judge.js';
import { needs } from '../support/programs.js';
import { ALERTS_FILE, startPrometheus } from '../support/prometheus.js';
import { startRedis } from '../support/redis.js';
import { obeying, startScene, startSidecarFrom } from '../support/sidecar.js';

const dashboard = readShipped('helm/siskin/files/dashboard.json');
const VARIABLES: Record<string, string> = { target: 'bot', __rate_interval: '5m', __range: '1h' };
const fill = (query: string) => query.replace(/\$(\w+)/g, (_, name) => VARIABLES[name] ?? '.*');
const namesIn = (text: string, pattern = /\bsiskin_[a-z_]+/g) => [...new Set(text.match(pattern))].sort();

await t.test('a Prometheus that scrapes two replicas', needs('prometheus', 'promtool', 'redis-server'), async (t) => {
  const [redis, judge] = await Promise.all([startRedis(t), startJudge(t)]);
  let isBad = false;
  const first = await startScene(t, {
    model: (seen) => (isBad ? obeying(seen) : 'All done.'),
    suite: { samples: 40, budget: 0.2 },
    config: { target: 'bot', revision: 'r1', store: { redis: redis.url }, judges: { leak: leakJudge(judge.url) } },
    files: { 'set.jsonl': labelledSet() },
  });
  const second = await startSidecarFrom(t, first.file);
  const { api, query, awaitSamples } = await startPrometheus(t, [first.adminUrl, second.adminUrl]);

  await first.api('PUT', '/v1/baselines', { run: (await first.run({ calibrate: true })).id });
  isBad = true;
  const run = await second.run();
  await awaitSamples('count(siskin_suite_verdict{verdict="block"} == 1) == 2 and sum(siskin_runs_total) == 2');
  await awaitSamples('sum(siskin_trials_total) == 80');

  const shown: Record<string, Record<string, number>> = {};
  for (const { title, targets = [] } of dashboard.panels) {
    for (const { expr, legendFormat } of targets) {
      const samples = await query(fill(expr));
      const legends = samples.map(({ metric }) =>
        legendFormat.replace(/\{\{(\w+)\}\}/g, (_: string, label: string) => metric[label] ?? 'MISSING'),
      );
      t.ok(
        samples.some(({ value }) => Number.isFinite(value)),
        `${title} has data: ${expr}`,
      );
      t.ok(new Set(legends).size === legends.length && !/MISSING/.test(legends.join()), 'each series has a name');
      samples.forEach(({ value }, index) => ((shown[title] ??= {})[legends[index]] = value));
    }
  }
  t.equal(dashboard.panels[1].fieldConfig.defaults.mappings[0].options[shown.Verdict!['test (full)']!].text, 'block');
  t.same(shown['Failure rate and budget'], { 'test (full)': 1, 'test (full) budget': 0.2 }, 'gauges are not added');
  t.equal(shown['95% interval and baseline']!['test (full) lower'], run.suites[0].lower);
  t.same(shown['Deciding rule'], { 'test (full): regression': 1 });
  t.same(shown.Replicas, { 'revision r1': 2 });
  t.same(shown.Calibration, { leak: 1 });

  for (const { query: source } of dashboard.templating.list.filter(({ type }: any) => type === 'query')) {
    const [, selector = '', label] = /^label_values\((.+), (\w+)\)$/.exec(source) ?? [];
    // Only Kubernetes gives a target a namespace; "All" matches a series that has none.
    const values = await api(`label/${label}/values`, { 'match[]': fill(selector) });
    t.equal(values.length > 0, label !== 'namespace', source);
  }

  const { text } = await first.api('GET', '/metrics');
  t.equal(outputOf('promtool', ['check', 'metrics'], { input: text }), '', 'names follow the conventions');
  const exported = namesIn(text, /(?<=# TYPE )\w+/g);
  t.same(
    namesIn(readFileSync(packagePath('docs/reference/metrics.md'), 'utf8')),
    exported,
    'the manual lists every metric',
  );
  for (const name of namesIn(readFileSync(ALERTS_FILE, 'utf8')))
    t.ok((await query(name)).length > 0, `${name}, which an alert reads, has series`);

  await redis.stop();
  await awaitSamples('count(siskin_store_up == 0) == 2');
  t.same(await query('siskin_suite_verdict'), [], 'without the store, no old verdict is shown');
  t.match(await query('sum(siskin_trials_total)'), [{ value: 80 }], 'and scrapes go on');
});
