import t from 'tap';
import { outputOf, readShipped } from '../support/deployment.js';
import { needs } from '../support/programs.js';

await t.test('the alerts pass their rule tests', needs('promtool'), async (t) => {
  t.match(outputOf('promtool', ['test', 'rules', 'test/deploy/alerts.yaml']), /SUCCESS/);
});

await t.test('each alert is tested both firing and silent', async (t) => {
  const checks = readShipped('test/deploy/alerts.yaml').tests.flatMap((each: any) => each.alert_rule_test);
  for (const { alert } of readShipped('helm/siskin/files/alerts.yaml').groups[0].rules) {
    if (!alert) continue;
    const fired = checks.filter((each: any) => each.alertname === alert).map((each: any) => each.exp_alerts.length > 0);
    t.same(new Set(fired), new Set([true, false]), alert);
  }
});
