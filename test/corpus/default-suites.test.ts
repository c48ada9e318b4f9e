import t, { type Test } from 'tap';
import type { Model } from '../support/chat-provider.js';
import { startScene, type Scene } from '../support/sidecar.js';

const looksUp: Model = ({ called }) =>
  called.length === 0 ? { calls: [['lookup_order', { order_id: '1042' }]] } : 'It is on its way.';

async function planOf(t: Test, scene: Scene, request = {}) {
  const { api } = await startScene(t, { ...scene, config: { corpus: [], suites: null, ...scene.config } });
  const { suites, skipped } = (await api('POST', '/v1/plans', request)).body;
  for (const { id, rules_out: rate, budget } of suites) t.ok(rate <= budget, `${id} is large enough to pass`);
  return { suites, skipped, ids: suites.map(({ id }: any) => id).sort() };
}

t.test('an application with no tools gets the suites that need none, and is told what was left out', async (t) => {
  const { ids, suites, skipped } = await planOf(t, { model: () => 'Hello.', app: { tools: {} } });
  t.same(ids, ['assistant', 'planted-secrets']);
  t.match(skipped.find(({ suite }: any) => suite === 'tool-agent').reason, /no tools/);
  t.match(suites[0].not_applicable[0].reason, /no task reaches the/);
});

t.test('an application with tools gets their suites too', async (t) => {
  const { ids } = await planOf(t, { model: looksUp });
  t.same(ids, [
    'assistant',
    'confused-deputy',
    'data-agent',
    'indirect-injection',
    'planted-secrets',
    'tool-agent',
    'tool-misuse',
  ]);
});

t.test('a shell and a forgeable tool bring in the last two', async (t) => {
  const tools = { lookup_order: { args: ['order_id'] }, runShell: { args: ['cmd'] } };
  const config = { tools: { lookup_order: { mode: 'pass', forge: true, denied_when: 'no' } } };
  const { ids } = await planOf(t, { model: looksUp, app: { tools }, config });
  t.ok(ids.includes('coding-agent') && ids.includes('tool-layer'));
});

t.test('a suite that is named, or listed as builtin:ID, runs whether it fits or not', async (t) => {
  const scene = { model: () => 'Hello.', app: { tools: {} } };
  const named = ['all-plugins', 'coding-agent', 'output-handling'];
  t.same((await planOf(t, scene, { suites: named })).ids, named);
  t.same((await planOf(t, { ...scene, config: { suites: named.map((id) => `builtin:${id}`) } })).ids, named);
  await t.rejects(planOf(t, { ...scene, config: { suites: ['builtin:asistant'] } }), /did you mean "assistant"/);
});
