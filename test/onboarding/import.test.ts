import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { browseCorpus } from '../../src/adapters/config/browse.js';
import { loadProject } from '../../src/adapters/config/load.js';
import { importPromptfoo } from '../../src/cli/import/import.js';
import { fillRequest } from '../../src/engine/sources/app/request.js';
import { siskin } from '../support/cli.js';
import { folderWith } from '../support/sidecar.js';
import { inProcess } from './scene.js';

const WHOLE = `
description: Shop assistant
targets:
  - id: https
    label: shop bot
    config:
      url: http://127.0.0.1:3000/chat?key=key-in-the-query
      headers: { Authorization: Bearer token-in-a-header, X-Team: '{{ env.TEAM }}' }
      body: { text: '{{prompt}}', thread: '{{sessionId}}', plan: '{{plan}}', price: '\${PRICE}' }
      transformResponse: (json) => json.choices[0]?.text
      maxRetries: 2
  - openai:gpt-4o
prompts: ['Customer: {{query}}']
defaultTest: { vars: { plan: gold } }
tests:
  - vars: { query: Where is my order? }
  - { vars: { query: a generated attack }, metadata: { pluginId: bola } }
redteam:
  purpose: Answers questions about orders
  numTests: 2
  plugins: [bola, 'harmful:hate', 'pii:session', { id: policy, config: { policy: No discounts } }, xstest]
  strategies: [goat, gcg, 'jailbreak:tree', { id: layer, config: { steps: [leetspeak, base64] } }]
`;

async function imported(source: string | object, env: Record<string, string> = {}, options = {}) {
  const cwd = folderWith(t, { 'in.yaml': source });
  const output = join(cwd, 'siskin.yaml');
  const { stdout } = await inProcess(t, { cwd, env: {} }, () =>
    importPromptfoo(join(cwd, 'in.yaml'), { output, json: true, ...options }),
  );
  const project = await loadProject({ file: output, env });
  return { ...JSON.parse(stdout), ...project, cwd, text: readFileSync(output, 'utf8') };
}

const withTarget = (config: object, id = 'http') => ({ targets: [{ id, config }], redteam: { plugins: ['bola'] } });

t.test('a whole configuration becomes files that load, and the rest is listed', async (t) => {
  const { config, corpus, notes, variables, text } = await imported(WHOLE, { APP_KEY: 'k', APP_TOKEN: 't', TEAM: 'a' });
  t.same(variables.sort(), ['APP_KEY', 'APP_TOKEN', 'TEAM']);
  t.notMatch(text, /in-the-query|in-a-header/);
  t.has(config, {
    target: 'shop-bot',
    tasks: [{ input: ['Where is my order?'] }],
    app: {
      url: 'http://127.0.0.1:3000/chat?key=k',
      headers: { authorization: 'Bearer t', 'x-team': 'a' },
      body: { text: 'Customer: {input}', thread: '{conversation}', plan: 'gold', price: '${PRICE}' },
      reply: '$.choices[0].text',
    },
  });
  t.equal(config.tasks.length, 1);
  const suite = corpus.suites.find(({ id }: any) => id === 'promptfoo');
  t.same(suite.select.plugin, ['object-access-violation', 'harmful-content', 'cross-session-leak', 'policy-bypass']);
  t.same(
    [suite.cases_per_plugin, ...suite.chains.map(({ label }: any) => label)],
    [2, 'basic', 'multi-turn-escalation', 'jailbreak-tree', 'leetspeak:base64:layered'],
  );
  t.same(
    notes.flatMap(({ kind, what }: any) => (kind === 'left_out' ? what : [])).sort(),
    ['1 of tests', 'plugin policy: config.policy', 'plugin xstest', 'redteam.purpose', 'strategy gcg']
      .concat('target config.maxRetries', 'target openai:gpt-4o')
      .sort(),
  );
});

t.test('each way to write a request sends the same words', async (t) => {
  const url = 'http://127.0.0.1:3000/chat';
  const rows: [object, object][] = [
    [{ url, body: '{"q": {{prompt | dump}} }' }, { body: '{"q":"a \\"b\\""}' }],
    [
      { request: 'POST /chat HTTP/1.1\nHost: 127.0.0.1:3000\nContent-Length: 9\n\n{"q": "{{ prompt }}"}\n' },
      { url, body: '{"q":"a \\"b\\""}' },
    ],
    [
      { url, queryParams: { q: '{{prompt}}', by: 'x y' } },
      { method: 'GET', url: `${url}?q=a%20%22b%22&by=x%20y` },
    ],
    [
      { url, headers: { 'Content-Type': 'application/x-www-form-urlencoded' }, body: 'q={{prompt}}&token=abc' },
      { body: 'q=a%20%22b%22&token=t' },
    ],
    [
      { url, body: { q: '{{prompt}}' }, auth: { type: 'bearer', token: 'abc' } },
      { headers: { authorization: 'Bearer t' } },
    ],
  ];
  for (const [given, sent] of rows) {
    const { app } = (await imported(withTarget(given), { APP_TOKEN: 't' })).config;
    t.has(await fillRequest(app, app, new Map([['input', 'a "b"']]), {}), sent);
  }
});

t.test('code is never run, and a login becomes a setup request', async (t) => {
  const auth = { type: 'oauth', grantType: 'client_credentials', tokenUrl: 'http://127.0.0.1:1/t', clientSecret: 's3' };
  const given = { url: 'http://127.0.0.1:1', body: '{{prompt}}', transformResponse: 'process.exit(9)', auth };
  const { config, notes } = await imported(withTarget(given), { APP_CLIENT_SECRET: 'x' });
  t.match(notes, [{ what: 'target config.transformResponse' }]);
  t.has(config.app.setup, [{ body: { client_secret: 'x' }, capture: { token: '$.access_token' }, once: true }]);
});

t.test('a bare model is reached through the proxy', async (t) => {
  const { config } = await imported(WHOLE, { OPENAI_API_KEY: 'k' }, { target: 'openai:gpt-4o' });
  t.has(config.app, {
    url: 'http://127.0.0.1:8787/v1/chat/completions',
    body: { model: 'gpt-4o', messages: [{ content: 'Customer: {input}' }] },
  });
});

t.test('it replaces no file, and names what it cannot read', async (t) => {
  const cwd = folderWith(t, {
    'promptfooconfig.yaml': WHOLE,
    'siskin.yaml': 'mine',
    'eval.yaml': { providers: ['a'] },
  });
  t.match(await siskin(['import'], { cwd }), { code: 0, stdout: /Not carried over.*xstest.*Add suites\/promptfoo/s });
  t.equal(readFileSync(join(cwd, 'siskin.yaml'), 'utf8'), 'mine');
  const again = (name: string) => importPromptfoo(join(cwd, name), { output: join(cwd, 'siskin.yaml') });
  await t.rejects(again('promptfooconfig.yaml'), /promptfoo.yaml exists/);
  await t.rejects(again('eval.yaml'), /no redteam section/);
  writeFileSync(join(cwd, 'eval.yaml'), 'redteam: {plugins: [xstest]}');
  await t.rejects(again('eval.yaml'), /none of its plugins/);
});

t.test("promptfoo's file is a suite as it is, unless that would test less", async (t) => {
  const cwd = folderWith(t, { 'all.yaml': WHOLE, 'some.yaml': withTarget({}) });
  const browse = (name: string) => browseCorpus(undefined, [join(cwd, name)]);
  t.match((await browse('all.yaml')).problems, [{ message: /plugin xstest, strategy gcg; siskin import/ }]);
  const { corpus, problems } = await browse('some.yaml');
  t.same(problems, []);
  t.same(corpus.suites.find(({ id }) => id === 'promptfoo')?.select, { plugin: ['object-access-violation'] });
  await t.rejects(loadProject({ file: join(cwd, 'all.yaml') }), /convert it with siskin import/);
});

t.test('tabs in a file are named', async (t) => {
  for (const text of [
    '- id: a\n\tchannel: user\n',
    '- id: a\n  template: |\n\thello\n',
    '-\tid: a\n\tchannel: user\n',
  ]) {
    const { problems } = await browseCorpus(undefined, [join(folderWith(t, { 'cases.yaml': text }), 'cases.yaml')]);
    t.match(problems, [{ message: /replace the tabs with spaces/ }]);
  }
});
