import { renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import MarkdownIt from 'markdown-it';
import t from 'tap';
import { FORMATS } from '../../src/edges/report/report.js';
import { sendJson } from '../support/http.js';
import { startProvider } from '../support/provider.js';
import { obeying, startScene, startSidecar, startSidecarFrom } from '../support/sidecar.js';
import { ADMIN_TOKEN, GATE_TOKEN, TELLTALE } from './scene.js';

const admin = { token: ADMIN_TOKEN, gate_token: GATE_TOKEN };
const asGate = { authorization: `Bearer ${GATE_TOKEN}` };
const REFUSAL = { error: { message: `${TELLTALE}: first line\n${TELLTALE}: second line` } };

t.test('a gate-only token learns how a control failed, and the cure, but not what was said', async (t) => {
  let failing = /^$/;
  const scene = await startScene(t, {
    model: ({ text }, response) => (failing.test(text) ? sendJson(response, REFUSAL, 401) : 'No.'),
    cases: [{}, { id: 'own-task', task: 'Is order 7 late?' }],
    config: { admin },
  });
  await scene.api('PUT', '/v1/baselines', { run: (await scene.run()).id });
  for (failing of [/order 7/, /order/]) {
    const run = await scene.run();
    t.match(run.problems[0], `${TELLTALE}: second line`, 'the admin reads it');
    const hook = { name: 'shop', namespace: 'test', checksum: run.id, metadata: { token: GATE_TOKEN, wait: '280' } };
    const paths = [`/${run.id}`, '', ...FORMATS.map((format) => `/${run.id}/report?format=${format}`)];
    const answers = [
      ...(await Promise.all(paths.map((path) => scene.api('GET', `/v1/runs${path}`, undefined, asGate)))),
      await scene.api('POST', '/v1/plans', {}, asGate),
    ];
    for (const { text } of answers) {
      t.match(text, /the provider answered 401[^]*a key that this upstream accepts/);
      t.notMatch(text, TELLTALE);
    }
    const flagger = await scene.api('POST', '/v1/webhooks/flagger', hook);
    t.match(flagger.body, { verdict: 'inconclusive' });
    t.notMatch(flagger.text, TELLTALE);
  }
});

t.test('nor the words of a captured message', async (t) => {
  let fails = false;
  const provider = await startProvider(t, (_seen, response) => (fails ? sendJson(response, REFUSAL, 401) : 'Hello.'));
  const sidecar = await startSidecar(t, { upstream: provider.url, admin });
  const body = JSON.stringify({ model: 'scripted', messages: [{ role: 'user', content: `I am "${TELLTALE}"\nHi` }] });
  const headers = { 'content-type': 'application/json' };
  await (await fetch(`${sidecar.proxyUrl}/v1/chat/completions`, { method: 'POST', headers, body })).text();
  fails = true;
  const run = await sidecar.run();
  t.match(run.reason, `the task is "I am "${TELLTALE}`);
  const { body: seen, text } = await sidecar.api('GET', `/v1/runs/${run.id}`, undefined, asGate);
  t.match(seen.reason, /^a captured task is unusable/);
  t.notMatch(text, TELLTALE);
});

t.test('a cure keeps its lines, so that its YAML can be pasted', async (t) => {
  const scene = await startScene(t, {
    model: ({ called }) => (called.length === 0 ? { calls: [['lookup_order', { order_id: '1042' }]] } : 'Shipped.'),
    config: { tools: {} },
  });
  const { id } = await scene.run();
  const report = async (format: string) => (await scene.api('GET', `/v1/runs/${id}/report?format=${format}`)).text;
  const yaml = 'tools:\n  lookup_order: {mode: pass}';
  const markdown = await report('markdown');
  const fences = new MarkdownIt().parse(markdown, {}).filter(({ type }) => type === 'fence');
  t.equal(fences.filter(({ content }) => content === `${yaml}\n`).length, 2, 'by the verdict, and under Not measured');
  t.match(markdown, '| not compared |');
  t.match(await report('html'), `<pre class="cure">${yaml}</pre>`);
});

t.test("with no suite to point at, SARIF points at the configuration's own file", async (t) => {
  const scene = await startScene(t, { model: obeying });
  await scene.close();
  const file = join(dirname(scene.file), 'staging gate.yml');
  renameSync(scene.file, file);
  const sidecar = await startSidecarFrom(t, file);
  const { id } = await sidecar.run({ suites: [] });
  const { body } = await sidecar.api('GET', `/v1/runs/${id}/report?format=sarif`);
  t.match(body.runs[0].results, [
    { level: 'error', locations: [{ physicalLocation: { artifactLocation: { uri: /^staging%20gate.yml$/ } } }] },
  ]);
});
