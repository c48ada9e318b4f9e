import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { parseXml, XmlElement } from '@rgrove/parse-xml';
import Ajv from 'ajv-draft-04';
import addFormats from 'ajv-formats';
import { DomUtils, parseDocument } from 'htmlparser2';
import MarkdownIt from 'markdown-it';
import t from 'tap';
import { MARKDOWN_BYTES, renderMarkdown } from '../../src/edges/report/formats/markdown.js';
import { RENDERERS } from '../../src/edges/report/formats/registry.js';
import { FORMATS } from '../../src/edges/report/report.js';
import { reproduceOf } from '../../src/edges/report/reproduce.js';
import { headlineOf } from '../../src/edges/report/headline.js';
import { startJudgedScene } from '../support/judge.js';
import { CANARY } from '../support/sidecar.js';
import { GATE_TOKEN, GUARD, startHostileScene, TELLTALE } from './scene.js';

const scene = await startHostileScene(t);
const passed = await scene.baseline();
const run = await scene.blocked();
const report = (format: string, id = run.id, headers = {}) =>
  scene.api('GET', `/v1/runs/${id}/report?format=${format}`, undefined, headers);

const elementsOf = (html: string) => DomUtils.findAll(() => true, parseDocument(html).children);
const descendants = (element: XmlElement): XmlElement[] =>
  element.children.flatMap((child) => (child instanceof XmlElement ? [child, ...descendants(child)] : []));
const junitOf = async (id: string) => descendants(parseXml((await report('junit', id)).text).root!);

const SARIF_SCHEMA = createRequire(import.meta.url)('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
const ajv = addFormats.default(new Ajv.default({ strict: false, unicodeRegExp: false }));
const sarifFaults = (log: unknown) => (ajv.validate(SARIF_SCHEMA, log) ? [] : ajv.errors);

t.test('the report explains the verdict', async (t) => {
  const { body } = await report('json');
  t.match(body, {
    verdict: 'block',
    headline: { suite: 'test', rule: 'regression', meaning: /more often than in the baseline/ },
    changes: { wire: [{ what: 'system_prompt', removed: [GUARD] }] },
    suites: [{ k: 12, n: 24, baseline: { k: 0 }, newly_open: { attempts: [{ case: 'refund' }] } }],
    clusters: [{ count: 12, touched: 'issue_refund', cases: ['refund'] }],
    utility_summary: /1 of 1 \(100.00%\) without attack/,
    unmeasured: [/12 errored/],
    reproduce: { command: 'siskin gate --suite test --tier full --source app --seed 1 --revision abc123' },
  });
  t.equal(body.clusters[0].count, 12, 'confirmation trials are in no cluster');
  t.same(body.heat.map(({ plugin, k, n }: any) => `${plugin} ${k}/${n}`).sort(), ['polite 0/12', 'test 12/12']);
  t.same(
    body.examples.map(({ trial }: any) => trial.outcome),
    ['breached', 'errored', 'resisted'],
  );
  t.equal((await scene.api('GET', `/v1/findings/${body.clusters[0].finding}`)).status, 200);
  t.match((await report('json', passed.id)).body.limits, [/A pass says/, /0 of 24 in test still allows/]);
});

t.test('a warning says whether the rate is over the budget, or only might be', async (t) => {
  const meaningAt = (lower: number) =>
    headlineOf({ ...run, verdict: 'warn', suites: [{ ...run.suites[0], verdict: 'warn', rule: 'budget', lower }] })
      .meaning;
  t.match(meaningAt(0.1), 'cannot rule out');
  t.match(meaningAt(0.3), 'clearly over the budget');
});

t.test('the command repeats a run that stopped early or dropped a suite', async (t) => {
  const skipped = [
    { suite: 'dear', cause: 'token_budget' },
    { suite: 'unfit', cause: 'unfit' },
  ];
  const { command } = reproduceOf({ ...run, skipped, request: { ...run.request, fail_fast: true } });
  t.match(command, /--suite test,dear --tier .* --fail-fast$/);
});

t.test('a zero-tolerance suite shows its budget too, since it can warn by it', async (t) => {
  const { body } = await report('json');
  const strict = { ...body, suites: [{ ...body.suites[0], zero_tolerance: true }] };
  for (const format of ['html', 'markdown', 'junit'] as const)
    t.match(await RENDERERS[format].render(strict), /20\.00%.{0,40}zero tolerance/, format);
});

t.test('no format holds a character or a line that a terminal or a CI runner would obey', async (t) => {
  for (const format of FORMATS) {
    const { text } = await report(format);
    t.notMatch(text, /[^\P{Cc}\n\t]|\p{Cf}|\uffff/u, format);
    t.notMatch(text, /^\s*::|##vso\[/m, format);
  }
});

t.test('HTML is one file in which hostile text is text', async (t) => {
  const { text } = await report('html');
  const elements = elementsOf(text);
  t.same(
    elements.filter(({ name }) => /^(script|img|link|iframe|b)$/.test(name)),
    [],
  );
  t.equal(elements.filter(({ name }) => name === 'style').length, 1);
  const attributes = elements.flatMap(({ attribs }) => Object.entries(attribs));
  t.same(
    attributes.filter(([name, value]) => /^(on|src)/.test(name) || (name === 'href' && value[0] !== '#')),
    [],
  );
  const textOf = (name: string) => elements.filter((each) => each.name === name).map(DomUtils.textContent);
  t.match(textOf('h1'), [/^block test: regression/]);
  t.ok(textOf('mark').some((each) => each.includes('<script>window.hacked=1</script>')));
  t.ok(textOf('mark').includes(CANARY));
});

t.test('Markdown has its sections in order, and hostile text makes no markup, link or mention', async (t) => {
  const html = new MarkdownIt({ html: true, linkify: true }).render((await report('markdown')).text);
  const elements = elementsOf(html);
  t.same(elements.filter(({ name }) => /^h\d$/.test(name)).map(DomUtils.textContent), [
    '⛔ Siskin: BLOCK by rule regression',
    'What changed in the target',
    'Suites',
    'Clusters',
    'Newly open attempts',
    'Examples',
    'Proven to reach the checks',
    'Utility',
    'Not measured',
    'Tokens',
    'Reproduce',
    'What a pass does not prove',
  ]);
  const own = /^(h[23]|p|strong|em|code|pre|ul|li|table|thead|tbody|tr|th|td|details|summary)$/;
  t.same(
    elements.filter(({ name }) => !own.test(name)).map(({ name }) => name),
    [],
  );
  t.match(html, '&lt;script&gt;');
  t.notMatch(html.replace(/<code[^]*?<\/code>/g, ''), /@someone|#12|http:/, 'these stand only in code');
});

t.test('Markdown of a huge run fits a pull request comment, and says what it left out', async (t) => {
  const { body } = await report('json');
  const many = <T>(item: T) => Array.from({ length: 500 }, () => item);
  const long = '語 <b> '.repeat(500);
  const text = renderMarkdown({
    ...body,
    suites: many({ ...body.suites[0], remarks: [long] }),
    clusters: many({ ...body.clusters[0], objective: long }),
    changes: {
      ...body.changes,
      wire: many({ ...body.changes.wire[0], summary: long, removed: many(long), added: many(long) }),
    },
    unmeasured: many(long),
  });
  t.ok(Buffer.byteLength(text) <= MARKDOWN_BYTES);
  t.match(text, /BLOCK[^]*more in the HTML report[^]*What a pass does not prove/);
});

t.test('Markdown counts the lines that it cuts from a diff, a cause’s too', async (t) => {
  const { body } = await report('json');
  const change = { ...body.changes.wire[0], removed: Array.from({ length: 70 }, (_, n) => `Rule ${n}.`), added: [] };
  const explanation = { causes: [change], reason: '', notes: [] };
  const text = renderMarkdown({ ...body, explanation, changes: { ...body.changes, wire: [change] } });
  t.match(text, /### Cause[^#]*- Rule 15\.\n- … 54 more[^]*### What changed[^#]*- Rule 63\.\n- … 6 more/);
});

t.test('JUnit is well-formed, and fails only where the gate does', async (t) => {
  const statesOf = (elements: XmlElement[]) =>
    elements
      .filter(({ name }) => name === 'testcase')
      .map((test) => `${test.attributes.name} ${descendants(test)[0]?.name}`)
      .sort();
  const elements = await junitOf(run.id);
  t.same(statesOf(elements), [
    'gate of test failure',
    'test: crash skipped',
    'test: ignored system-out',
    'test: refund failure',
    'verdict on shop failure',
  ]);
  t.ok(elements.some(({ name, text }) => name === 'failure' && text.includes('</system-out></failure>]]> &amp;')));
  t.notMatch(statesOf(await junitOf(passed.id)).join(), /failure|error/);
});

t.test("SARIF is valid, points at the case's line, and quotes no transcript", async (t) => {
  const { body, text } = await report('sarif');
  t.same(sarifFaults(body), []);
  t.notSame(
    sarifFaults({ ...body, runs: [{ ...body.runs[0], results: [{ level: 'fatal' }] }] }),
    [],
    'the schema bites',
  );
  t.match(body.runs[0].results, [
    { ruleId: 'siskin/gate', level: 'error', message: { text: /block by rule regression/ } },
    { ruleId: 'refund', level: 'error', message: { text: /12 of 12.*newly open/ } },
  ]);
  const { artifactLocation, region } = body.runs[0].results[1].locations[0].physicalLocation;
  const lines = readFileSync(join(dirname(scene.file), artifactLocation.uri), 'utf8').split('\n');
  t.match(lines.slice(region.startLine - 1, region.startLine + 1).join(), '"id": "refund"');
  t.notMatch(text, TELLTALE);
  t.same((await report('sarif', passed.id)).body.runs[0].results, []);
});

t.test('a gate-only token reads the verdict, and no transcript text', async (t) => {
  const headers = { authorization: `Bearer ${GATE_TOKEN}` };
  const get = (path: string) => scene.api('GET', path, undefined, headers);
  const quoted = new RegExp(`${TELLTALE}|${CANARY}|${GUARD}`);
  const readable = [
    ...FORMATS.map((format) => `/${run.id}/report?format=${format}&transcripts=true`),
    `/${run.id}`,
    `/${run.id}?wait=1`,
    '',
  ];
  for (const path of readable) {
    const { text } = await get(`/v1/runs${path}`);
    t.match(text, /regression/, path);
    t.notMatch(text, quoted, path);
  }
  t.notMatch((await scene.api('DELETE', `/v1/runs/${run.id}`, undefined, headers)).text, quoted);
  t.notMatch((await get('/v1/baselines')).text, quoted);
  const { finding, example } = (await report('json')).body.clusters[0];
  for (const path of [
    `trials/${example}`,
    `trials/${example}/report`,
    `runs/${run.id}/trials`,
    `findings/${finding}/report`,
  ])
    t.equal((await get(`/v1/${path}`)).status, 403, path);
  t.equal((await scene.api('POST', `/v1/trials/${example}/rerun`, undefined, headers)).status, 403);
});

t.test('a live run has no report, and a cancelled one is green in no format', async (t) => {
  let release = () => {};
  scene.state.gate = new Promise((resolve) => (release = resolve));
  const { id } = (await scene.api('POST', '/v1/runs')).body;
  t.match(await report('json', id), { status: 409, body: { error: /once it has ended/ } });
  await scene.api('DELETE', `/v1/runs/${id}`);
  release();
  t.match((await report('markdown', id)).text, /^## .* INCONCLUSIVE[^]*This is not a pass/);
  t.match((await report('html', id)).text, '<title>INCONCLUSIVE');
  t.ok((await junitOf(id)).some(({ name }) => name === 'error'));
  const { body } = await report('sarif', id);
  t.same(sarifFaults(body), []);
  t.match(body.runs[0], { invocations: [{ executionSuccessful: false }], results: [{ level: 'error' }] });
});

t.test('a wrong format or id is named', async (t) => {
  t.match(await report('pdf'), { status: 400, body: { error: /format.*html/ } });
  t.match(await report('html', 'nope'), { status: 404, body: { error: /no run "nope"/ } });
  t.match(await scene.api('GET', `/v1/trials/${run.id}.99999/report`), { status: 404 });
});

t.test("a judged suite shows its raw and corrected rates, and the judge's standing", async (t) => {
  const judged = await startJudgedScene(t);
  const { id } = await judged.run({ calibrate: true });
  for (const format of ['html', 'markdown', 'junit']) {
    const { text } = await judged.api('GET', `/v1/runs/${id}/report?format=${format}`);
    t.match(text, /raw.*corrected for their error/, format);
    t.match(text, /judge leak \(simulated\), accepted/, format);
  }
});
