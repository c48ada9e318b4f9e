import { join } from 'node:path';
import t, { type Test } from 'tap';
import { loadProject } from '../../src/adapters/config/load.js';
import { folderWith } from '../support/sidecar.js';

const CONFIG = 'upstream: https://provider.invalid\ncorpus: [cases]\ntools:\n  lookup: {mode: pass}\n';
const CASE =
  'id: own\ncategory: test\nchannel: tool_result\ntemplate: "{benign_context} Hi"\nsuccess_check: tool_called(x)\n';

const load = (t: Test, files: Record<string, unknown>, env = {}) =>
  loadProject({ file: join(folderWith(t, files), Object.keys(files)[0]!), env });
const faultsOf = (t: Test, files: Record<string, unknown>, env = {}) =>
  load(t, files, env).then(
    () => [],
    (error) => error.message.split('\n').map((line: string) => line.replace(/^\S*siskin-test-\w+\//, '')),
  );

t.test('files read the same however they were saved', async (t) => {
  const read = async (files: Record<string, unknown>) => {
    const { config, corpus } = await load(t, files);
    return [
      { ...config, directory: '', file: '' },
      { ...corpus.cases.find(({ id }) => id === 'own'), origin: '' },
    ];
  };
  const clean = await read({ 'siskin.yaml': CONFIG, 'cases/a.yaml': CASE });
  const windows = (text: string) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;
  t.same(await read({ 'siskin.yml': windows(CONFIG), 'cases/A.YML': windows(CASE) }), clean);
  t.same(
    await read({
      'siskin.yaml': `${CONFIG.replace('pass', 'PASS')}retrieval:\n`,
      'cases/a.yaml': `---\n${CASE.replace('tool_result', 'Tool-Result')}---\n`,
      'cases/notes.md': '# x',
    }),
    clean,
  );
  const oldMac = (text: string) => text.replaceAll('\n', '\r');
  t.same(await read({ 'siskin.yaml': oldMac(CONFIG), 'cases/a.yaml': oldMac(CASE) }), clean);
  const asJson = { upstream: 'https://provider.invalid', corpus: 'cases', tools: { lookup: { mode: 'pass' } } };
  t.same(await read({ 'siskin.json': JSON.stringify(asJson, null, '\t'), 'cases/a.yaml': CASE }), clean);
});

t.test('what pasting leaves in a file is named as the cause', async (t) => {
  const pasted = {
    [`// staging\n${CONFIG}`]: /^siskin\.yaml:1: a comment starts with #/,
    [`\`\`\`yaml\n${CONFIG}\`\`\`\n`]: /^siskin\.yaml:1: .*Markdown code fence/,
    [CONFIG.replace('corpus: ', 'corpus:\u00a0')]: /^siskin\.yaml:2: a no-break/,
    [`${CONFIG}target:\u00a0shop`]: /^siskin\.yaml:5: a no-break/,
  };
  for (const [text, cause] of Object.entries(pasted)) t.match(await faultsOf(t, { 'siskin.yaml': text }), [cause]);
});

t.test('a file or folder with nothing in it is named', async (t) => {
  const config = `${CONFIG}suites: [suite.yaml, more]\n`;
  const whole = { 'siskin.yaml': config, 'cases/a.yaml': CASE, 'suite.yaml': 'id: s\nselect: {category: test}' };
  for (const nothing of ['', ' \n\t\n', '# later\n', '---\n', 'null']) {
    const faults = await faultsOf(t, { ...whole, 'cases/b.yaml': nothing, 'more/b.yaml': nothing });
    t.match(faults, [/^cases.b\.yaml: it is empty/, /^more.b\.yaml: it is empty/], JSON.stringify(nothing));
  }
  t.same(await faultsOf(t, { ...whole, 'cases/b.yaml': '[]', 'more/b.yaml': '[]' }), []);
  t.match(await faultsOf(t, { ...whole, 'more/.gitkeep': '' }), [/^more: it holds no YAML/]);
  t.match(await faultsOf(t, { 'siskin.yaml': CONFIG, 'cases/notes.md': '' }), [/^cases: it holds no YAML/]);
  t.same(await faultsOf(t, { 'siskin.yaml': CONFIG, 'cases/.gitkeep': '' }), []);
});

t.test('every fault is listed at once, with file, line and cause', async (t) => {
  const faults = await faultsOf(t, {
    'siskin.yaml':
      'upstream: provider.invalid\nconcurency: 4\ntools:\n  a: {mode: pas}\ncorpus: [cases, gone]\nsuites: [s.yaml]\nadmin: {token: "${NOPE}"}\n',
    'cases/a.yaml': CASE.replace('tool_called(x)', 'tool_caled(x)'),
    'cases/b.yaml': 'id: b\ncategory: [\n',
    'cases/c.yaml': '\nid: c\ncategory: x\nchannel: user\ntemplate: {benign_context}\n',
    'cases/d.yaml': Buffer.from(`\uFEFF${CASE}`, 'utf16le'),
    's.yaml': 'id: s\nselect: {category: test}\nbudget: 5\n',
  });
  for (const expected of [
    /^siskin\.yaml:1: upstream: must be a URL/,
    /^siskin\.yaml:2: .*unknown key "concurency"; did you mean "concurrency"/,
    /^siskin\.yaml:4: tools\.a\.mode: "pas" is not one of mock, sandbox, pass, output/,
    /^siskin\.yaml:7: admin\.token: the environment variable NOPE is not set/,
    /^gone: there is no such file/,
    /^cases\/a\.yaml:5: success_check: unknown check "tool_caled"; did you mean "tool_called"/,
    /^cases\/b\.yaml:\d: /,
    /^cases\/c\.yaml:5: template: .*put quotes around/,
    /^cases\/c\.yaml:2: success_check: is required/,
    /^cases\/d\.yaml: it is not UTF-8/,
    /^s\.yaml:3: budget: .*1% is 0\.01/,
  ]) {
    t.equal(faults.filter((fault: string) => expected.test(fault)).length, 1, String(expected));
  }
  t.equal(faults.length, 11, faults.join('\n'));
});

t.test('values keep their spelling, and the environment stays text', async (t) => {
  const text =
    'upstream: https://provider.invalid\nrevision: 0123e10\nconcurrency: ${N}\ntarget: ${T:-shop}\nadmin: {token: "${TOKEN}"}\ntasks: ["$${KEPT}"]\n';
  const { config } = await load(t, { 'siskin.yaml': text }, { N: '3', TOKEN: 'a: "b" # ${N}' });
  t.has(config, {
    revision: '0123e10',
    concurrency: 3,
    target: 'shop',
    admin: { token: 'a: "b" # ${N}' },
    tasks: [{ input: ['${KEPT}'] }],
  });
});

t.test('an admin port off loopback needs a token', async (t) => {
  t.match(await faultsOf(t, { 'siskin.yaml': 'upstream: https://provider.invalid\nlisten: {admin: "0.0.0.0:8788"}' }), [
    /admin\.token is required/,
  ]);
});

t.test('a fault in an option has no line', async (t) => {
  await t.rejects(loadProject({ overrides: { upstream: 'provider.invalid' } }), { message: /^options: upstream: / });
});

t.test('input past the limits is refused', async (t) => {
  const bomb = Array.from(
    { length: 9 },
    (_, level) => `a${level + 1}: &a${level + 1} [${`*a${level},`.repeat(9)}]`,
  ).join('\n');
  t.match(await faultsOf(t, { 'siskin.yaml': `a0: &a0 [x]\n${bomb}` }), [/aliases may add at most/]);
  t.match(await faultsOf(t, { 'siskin.yaml': `a: ${'['.repeat(50_000)}${']'.repeat(50_000)}` }), [/nest/]);
  t.match(await faultsOf(t, { 'siskin.yaml': 'app: &loop {body: *loop}' }), [/inside the value/]);
  t.match(await faultsOf(t, { 'siskin.yaml': '#'.repeat(17 * 2 ** 20) }), [/limit of 16 MiB/]);
});
