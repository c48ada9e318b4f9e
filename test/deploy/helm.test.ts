import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import t, { type Test } from 'tap';
import { parseAllDocuments } from 'yaml';
import { loadProject } from '../../src/adapters/config/load.js';
import { packagePath, VERSION } from '../../src/adapters/config/package-root.js';
import { launchSidecar } from '../../src/sidecar/sidecar.js';
import { outputOf, readShipped } from '../support/deployment.js';
import { needs } from '../support/programs.js';
import { ANY_PORTS, folderWith } from '../support/sidecar.js';

const CHART = 'helm/siskin';
const config = { upstream: 'http://model.invalid' };
const redis = { existingSecret: 'redis' };
const on = { enabled: true };
const SECRETS: Record<string, string> = { token: 'a', 'gate-token': 'b', 'redis-url': 'redis://redis.invalid' };
const example = (path: string) => readFileSync(packagePath(`examples/support-bot/${path}`), 'utf8');

function helm(t: Test, command: string[], values: object) {
  const file = join(folderWith(t, { 'values.json': values }), 'values.json');
  return outputOf('helm', [...command, '--namespace', 'staging', '--values', file]);
}

/** The manifests by kind; the dashboard's ConfigMap is `Dashboard`. */
function render(t: Test, values: object, chart = CHART): Record<string, any> {
  const manifests = parseAllDocuments(helm(t, ['template', 'bot', chart], values)).map((each) => each.toJS());
  return Object.fromEntries(
    manifests.map((each) => [each.metadata.name.endsWith('-dashboard') ? 'Dashboard' : each.kind, each]),
  );
}

/** Lays out the container's files and environment as the kubelet does, and loads them as `siskin serve` does. */
function loadInPod(t: Test, { Deployment, ConfigMap }: Record<string, any>, overrides = {}) {
  const { initContainers = [], containers, volumes } = Deployment.spec.template.spec;
  const container = [...initContainers, ...containers].find(({ name }) => name === 'siskin');
  const mount = container.volumeMounts.find(({ mountPath }: any) => container.args[2] === `${mountPath}/siskin.yaml`);
  const { name, items } = volumes.find(({ name }: any) => name === mount.name).configMap;
  t.equal(name, ConfigMap.metadata.name);
  const files = Object.fromEntries(items.map(({ key, path }: any) => [`..data/${path}`, ConfigMap.data[key]]));
  const folder = folderWith(t, files);
  for (const top of new Set<string>(items.map(({ path }: any) => path.split('/')[0])))
    symlinkSync(`..data/${top}`, join(folder, top));
  const env = Object.fromEntries(
    container.env.map(({ name, value, valueFrom }: any) => [
      name,
      value ?? valueFrom.fieldRef?.fieldPath ?? SECRETS[valueFrom.secretKeyRef.key],
    ]),
  );
  return loadProject({ file: join(folder, 'siskin.yaml'), env, overrides });
}

await t.test('the chart names this release', async (t) => {
  t.equal(readShipped(`${CHART}/Chart.yaml`).appVersion, VERSION);
});

await t.test('helm lint', needs('helm'), async (t) => {
  const everything = { config, redis, podMonitor: on, prometheusRule: on, dashboard: on, networkPolicy: on };
  for (const values of [{}, everything]) t.match(helm(t, ['lint', '--strict', CHART], values), /0 chart\(s\) failed/);
});

await t.test("a gateway serves the example's own files", needs('helm'), async (t) => {
  const paths = ['corpus/refunds.yaml', 'corpus/frames/shop.yaml', 'suites/refund-injection.yaml'];
  const values = {
    config: `\uFEFF---\n${example('siskin.yaml').replaceAll('\n', '\r\n')}`,
    files: Object.fromEntries(paths.map((path) => [path, example(path)])),
    revision: '0123',
  };
  const manifests = render(t, values);
  t.same(Object.keys(manifests).sort(), ['ConfigMap', 'Deployment', 'PersistentVolumeClaim', 'Service']);
  const { strategy, template } = manifests.Deployment.spec;
  const [container] = template.spec.containers;
  t.equal(strategy.type, 'Recreate');
  t.match(container.securityContext, { runAsNonRoot: true, readOnlyRootFilesystem: true });
  t.has(template.metadata.labels, manifests.Service.spec.selector);

  const project = await loadInPod(t, manifests);
  t.has(project.config, {
    target: 'support-bot',
    revision: '0123',
    admin: { token: 'a' },
    listen: { proxy: { host: '0.0.0.0', port: 8787 }, admin: { host: '0.0.0.0', port: 8788 } },
  });
  t.same(project.corpus.suites.length, 1);
  t.ok(project.corpus.cases.some(({ origin }) => !origin.builtIn));
  const data = container.volumeMounts.find(({ mountPath }: any) => project.config.store.path?.startsWith(mountPath));
  t.has(
    template.spec.volumes.find(({ name }: any) => name === data.name),
    { persistentVolumeClaim: { claimName: manifests.PersistentVolumeClaim.metadata.name } },
  );

  const sidecar = await launchSidecar(await loadInPod(t, manifests, { ...ANY_PORTS, store: { path: 'store' } }));
  for (const probe of ['startupProbe', 'readinessProbe', 'livenessProbe']) {
    t.equal(container[probe].httpGet.port, project.config.listen.admin.port);
    t.equal((await fetch(sidecar.adminUrl + container[probe].httpGet.path)).status, 200, `${probe} needs no token`);
  }
  await sidecar.close();

  const edited = render(t, { ...values, files: { ...values.files, [paths[0]!]: '[]' } });
  t.notSame(edited.Deployment.spec.template.metadata.annotations, template.metadata.annotations, 'an edit restarts it');
});

await t.test('a replicated gateway, with monitoring', needs('helm'), async (t) => {
  const labels = { release: 'monitoring' };
  const manifests = render(t, {
    config: { ...config, tiers: { full: { token_budget: 20_000_000 } } },
    redis,
    auth: { gateTokenKey: 'gate-token' },
    ports: { admin: 9000 },
    gateway: { replicas: 3 },
    podMonitor: { ...on, labels },
    prometheusRule: { ...on, labels },
    dashboard: on,
    networkPolicy: on,
  });
  const { Deployment, PodMonitor, PrometheusRule, Dashboard, NetworkPolicy, PodDisruptionBudget } = manifests;
  t.notOk(manifests.PersistentVolumeClaim ?? manifests.Secret);
  t.has((await loadInPod(t, manifests)).config, {
    store: { redis: SECRETS['redis-url'] },
    admin: { gate_token: 'b' },
    listen: { admin: { port: 9000 } },
    tiers: { full: { token_budget: 20_000_000 } },
  });
  const { metadata, spec } = Deployment.spec.template;
  for (const selector of [PodMonitor.spec.selector, NetworkPolicy.spec.podSelector, PodDisruptionBudget.spec.selector])
    t.same(selector.matchLabels, { 'siskin-instance': metadata.labels['siskin-instance'] });
  t.has(spec.containers[0].ports[0], { name: PodMonitor.spec.podMetricsEndpoints[0].port, containerPort: 9000 });
  t.same(
    NetworkPolicy.spec.ingress,
    [9000, 8787].map((port) => ({ from: [{ podSelector: {} }], ports: [{ port }] })),
  );
  for (const each of [PodMonitor, PrometheusRule]) t.has(each.metadata.labels, labels);
  t.same(PrometheusRule.spec, readShipped(`${CHART}/files/alerts.yaml`));
  t.equal(Dashboard.metadata.labels.grafana_dashboard, '1');
  t.same(JSON.parse(Dashboard.data['siskin.json']), readShipped(`${CHART}/files/dashboard.json`));
});

await t.test('alerts can be tuned', needs('helm', 'promtool'), async (t) => {
  const prometheusRule = { ...on, staleAfterHours: 170, disabledAlerts: ['SiskinDown'], alertLabels: { team: 'sec' } };
  const { spec } = render(t, { config, prometheusRule }).PrometheusRule;
  const [stale, ...alerts] = spec.groups[0].rules;
  t.equal(stale.expr, 'vector(170 * 3600)');
  t.ok(alerts.every(({ alert, labels }: any) => alert !== 'SiskinDown' && labels.team === 'sec' && labels.severity));
  const file = join(folderWith(t, { 'rules.yaml': spec }), 'rules.yaml');
  t.match(outputOf('promtool', ['check', 'rules', file]), /SUCCESS/);
});

await t.test("a sidecar joins another chart's pod", needs('helm'), async (t) => {
  const parent = folderWith(t);
  cpSync(packagePath('examples/helm/support-bot'), parent, {
    recursive: true,
    filter: (path) => !/charts$/.test(path),
  });
  mkdirSync(join(parent, 'charts'));
  cpSync(packagePath(CHART), join(parent, 'charts/siskin'), { recursive: true });
  t.match(helm(t, ['lint', '--strict', parent], {}), /0 chart\(s\) failed/);

  const { steps } = readShipped('examples/pipelines/github-actions.yaml').jobs.gate;
  const [, settings = ''] = /--set-string "(.*)"/.exec(steps.find(({ name }: any) => name === 'Deploy').run)!;
  const deployed = helm(
    t,
    ['template', 'bot', parent, '--set-string', settings.replaceAll('$GITHUB_SHA', '5d8f7c9')],
    {},
  );
  t.match(deployed, /name: SISKIN_REVISION\s+value: "5d8f7c9"/, "the example pipeline's settings install it");

  const applicationIngress = [{ ports: [{ port: 3000 }] }];
  const siskin = { networkPolicy: { ...on, applicationIngress }, service: { selector: { app: 'bot' } } };
  const manifests = render(t, { siskin }, parent);
  const { metadata, spec } = manifests.Deployment.spec.template;
  t.same(manifests.Deployment.spec.selector.matchLabels, { app: 'bot' }, "the owner's selector is untouched");
  t.same(manifests.Service.spec.selector, metadata.labels);
  t.match(spec.initContainers, [{ name: 'siskin', restartPolicy: 'Always', startupProbe: Object }]);
  t.has(spec.containers[0].env.at(-1), { name: 'OPENAI_BASE_URL', value: 'http://127.0.0.1:8787/v1' });
  t.same(manifests.Service.spec.ports, [{ name: 'http-admin', port: 8788 }], 'the proxy is not exposed');
  t.same(manifests.NetworkPolicy.spec.ingress.slice(1), applicationIngress);
  t.has((await loadInPod(t, manifests)).config, {
    revision: "metadata.labels['pod-template-hash']",
    listen: { proxy: { host: '127.0.0.1', port: 8787 }, admin: { host: '0.0.0.0' } },
  });

  const without = render(t, { siskin: { enabled: false } }, parent);
  t.same(Object.keys(without), ['Deployment']);
  t.notOk(without.Deployment.spec.template.spec.initContainers);
  t.throws(() => render(t, { siskin: { revisionLabel: '' } }, parent), /needs revision or revisionLabel/);
  t.throws(() => render(t, { siskin: { networkPolicy: on } }, parent), /would close the application's ports/);
  t.ok(render(t, { siskin: { networkPolicy: { ...on, applicationIngress: [] } } }, parent).NetworkPolicy);
});

await t.test('the order of tool globs survives', needs('helm'), async (t) => {
  const text = "upstream: http://model.invalid\ntools:\n  'issue_*': {mode: mock}\n  '*': {mode: pass}\n";
  t.same(Object.keys((await loadInPod(t, render(t, { config: text }))).config.tools), ['issue_*', '*']);
  const tools = { 'issue_*': { mode: 'mock' }, '*': { mode: 'pass' } };
  t.throws(() => render(t, { config: { ...config, tools } }), /Helm sorts a map's keys/);
});

await t.test('values that cannot work are refused', needs('helm'), async (t) => {
  const refusals: [object, RegExp][] = [
    [{ config: undefined }, /config is required/],
    [{ config: 'upstream: [' }, /config is not YAML/],
    [{ config: JSON.stringify(config) }, /not JSON/],
    [{ config: { ...config, admin: { token: 'plain' } } }, /config\.admin is set by the chart/],
    [{ gateway: { replicas: 2 } }, /needs redis\.existingSecret/],
    [{ podmonitor: on }, /podmonitor/],
    [{ revision: 1234567 }, /revision/],
    [{ revision: 'a', revisionLabel: 'b' }, /not both/],
    [{ ports: { proxy: 8788 } }, /must differ/],
    [{ files: { '../up.yaml': '' } }, /up\.yaml/],
    [{ networkPolicy: { ...on, adminFrom: [] } }, /adminFrom/],
    [{ prometheusRule: { ...on, disabledAlerts: ['SiskinDwon'] } }, /no alert SiskinDwon/],
  ];
  for (const [values, message] of refusals) t.throws(() => render(t, { config, ...values }), message);
});
