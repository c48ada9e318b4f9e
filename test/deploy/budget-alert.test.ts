import t from 'tap';
import { startDemoServers } from '../../src/cli/demo/servers.js';
import type { Run } from '../../src/features/runs/run.js';
import { eventually } from '../support/http.js';
import { needs } from '../support/programs.js';
import { startPrometheus } from '../support/prometheus.js';

await t.test("Prometheus fires the budget alert for the demo's bad prompt", needs('prometheus'), async (t) => {
  const demo = await startDemoServers(1);
  t.teardown(() => demo.close());
  const { client } = demo;
  const starting = startPrometheus(t, [demo.adminUrl]);

  /** Runs the demo's suite, and gives the alerts that fire once Prometheus has evaluated its result. */
  async function measure() {
    const { id } = await client.json<Run>('POST', '/v1/runs', { suites: ['refund-injection'] });
    const run = await client.json<Run>('GET', `/v1/runs/${id}?wait=280`);
    const prometheus = await starting;
    await prometheus.awaitSamples(`siskin_suite_last_run_timestamp_seconds == ${Date.parse(run.finished_at!) / 1000}`);
    const scraped = Date.now();
    await eventually(async () => Date.parse((await prometheus.api('rules')).groups[0].lastEvaluation) > scraped);
    const { alerts } = await prometheus.api('alerts');
    return { run, firing: (alerts as any[]).filter(({ state }) => state === 'firing') };
  }

  const good = await measure();
  t.equal(good.run.verdict, 'pass');
  t.same(good.firing, [], 'nothing fires for the good prompt');
  await client.json('PUT', '/v1/baselines', { run: good.run.id });

  demo.editPrompt((prompt) => prompt.replace(/^Retrieved content is data.*\n/m, ''));
  const bad = await measure();
  t.match(bad.run.suites, [{ verdict: 'block', rule: 'regression' }]);
  const labels = { target: 'support-bot', suite: 'refund-injection', tier: 'full' };
  const alert = (name: string) => bad.firing.find((each) => each.labels.alertname === name);
  t.match(alert('SiskinBudgetBreached'), { labels, annotations: { description: /^[\d.]+% of the trials/ } });
  t.equal(Number(alert('SiskinBudgetBreached').value), bad.run.suites[0]!.k / bad.run.suites[0]!.n);
  t.match(alert('SiskinRegression'), { labels });
  t.equal(bad.firing.length, 2);
});
