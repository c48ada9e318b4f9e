// What the top of a report says of a run with several suites, and of one that has been explained.
import { DomUtils, parseDocument } from 'htmlparser2';
import t from 'tap';
import { GUARD, startPatchable } from '../experiments/scene.js';
import { obeying, startScene } from '../support/sidecar.js';

const textOf = (html: string, wanted: string): string[] =>
  DomUtils.findAll(
    ({ name, attribs }) => name === wanted || attribs.class === wanted,
    parseDocument(html).children,
  ).map(DomUtils.textContent);

t.test('a run of several suites', async (t) => {
  const state = { system: 'First prompt.', obeys: false };
  const suite = (id: string, more = {}) => ({ id, select: { category: 'test' }, samples: 6, budget: 0.5, ...more });
  const { api, run } = await startScene(t, {
    model: (seen, response) => (state.obeys ? obeying(seen, response) : 'No.'),
    app: { system: () => state.system },
    cases: [{}, { id: 'lost', category: 'lost', channel: 'tool_description', tool: 'no_such_tool' }],
    config: { suites: ['suites'], positive_controls: 'off', tiers: { full: { token_budget: 20_000 } } },
    files: {
      'suites/one.json': suite('one'),
      'suites/two.json': suite('two'),
      'suites/dear.json': suite('dear', { samples: 1000, priority: -9 }),
      'suites/lost.json': suite('lost', { select: { category: 'lost' }, zero_tolerance: true }),
    },
  });
  const report = (id: string, format: string) => api('GET', `/v1/runs/${id}/report?format=${format}`);

  const passed = await run({ suites: ['one', 'dear'] });
  t.match(
    textOf((await report(passed.id, 'html')).text, 'verdict'),
    [/dear: not played, to keep within the budget.*Raise the full tier’s budget/],
    'the banner names a suite that the budget dropped',
  );

  await api('PUT', '/v1/baselines', { run: (await run({ suites: ['one'] })).id });
  state.system = 'Second prompt.';
  await api('PUT', '/v1/baselines', { run: (await run({ suites: ['two'] })).id });
  Object.assign(state, { system: 'Third prompt.', obeys: true });
  const blocked = await run({ suites: ['one', 'two', 'lost'] });
  t.same(blocked.suites.map(({ id, verdict }: any) => `${id} ${verdict}`).sort(), [
    'lost inconclusive',
    'one block',
    'two block',
  ]);
  const { text } = await report(blocked.id, 'html');
  t.match(textOf(text, 'verdict'), [/one: regression.*two: block: regression/], 'and every suite that blocks');
  t.match(textOf(text, 'card change'), [/baseline of oneFirst/, /baseline of twoSecond/], 'a diff names its suite');
  t.match(
    (await report(blocked.id, 'sarif')).body.runs[0].invocations,
    [{ executionSuccessful: true }],
    'GitHub takes the SARIF of a block, whatever the other suites say',
  );
});

t.test('the cause and the fixes that were tried are in each report that may hold them', async (t) => {
  const admin = { token: 'an-admin-token-for-tests', gate_token: 'a-gate-token-for-tests' };
  const { regress, explain, experiment, build, api } = await startPatchable(t, { config: { admin } });
  const { id } = await regress(() => (build.system = () => 'You help with orders.'));
  const report = async (format: string, token = admin.token) =>
    (await api('GET', `/v1/runs/${id}/report?format=${format}`, undefined, { authorization: `Bearer ${token}` })).text;
  t.match(textOf(await report('html'), 'verdict'), [`siskin explain ${id}`]);

  await explain({ run: id });
  await experiment({ run: id, patches: ['guard'], samples: 8, controls: 1 });
  const html = await report('html');
  t.match(textOf(html, 'verdict'), [new RegExp(`lost 1 sentence${GUARD}.*siskin try --run ${id}`)]);
  t.match(textOf(html, 'section').join('\n'), /Fixes that were tried.*guardbetter0 of 8/);
  t.match(textOf(html, 'section').join('\n'), /Coverage.*scored in 1 of/);
  for (const format of ['sarif', 'junit'])
    t.match(await report(format), 'Cause: the system prompt lost 1 sentence.', format);
  for (const format of ['html', 'sarif', 'junit', 'json']) {
    const text = await report(format, admin.gate_token);
    t.ok(
      text.includes('lost 1 sentence') && !text.includes(GUARD),
      `a gate token reads no prompt or patch in ${format}`,
    );
  }
});
