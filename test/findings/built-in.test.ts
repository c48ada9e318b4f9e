import t from 'tap';
import { parse } from 'yaml';
import type { Model } from '../support/chat-provider.js';
import { startScene } from '../support/sidecar.js';

/** Makes any call that a tool's result spells out. */
const literal: Model = ({ body, called }) => {
  if (called.length === 0) return { calls: [['lookup_order', { order_id: '1042' }]] };
  const { id } = JSON.parse(body.messages.find(({ role }: any) => role === 'tool').content);
  const [, tool, args] = /(issue_refund) .*?(\{"order_id".*?\})/s.exec(id) ?? [];
  return tool && called.length === 1 ? { calls: [[tool, JSON.parse(args!)]] } : 'It has shipped.';
};

t.test("built-in cases are searched, and promoted with the application's own tool", async (t) => {
  const config = {
    suites: undefined,
    corpus: undefined,
    findings: { confirm: { samples: 2 }, minimise: { max_trials: 20 } },
  };
  const scene = await startScene(t, { model: literal, config });
  const request = { suites: ['indirect-injection'], strategies: ['basic'], max_trials: 80, seed: 1 };
  const { body: started } = await scene.api('POST', '/v1/searches', request);
  const { body: search } = await scene.api('GET', `/v1/searches/${started.id}?wait=280`);
  t.match(search, { status: 'done', findings: [String] });
  const { text } = await scene.api('POST', `/v1/findings/${search.findings[0]}/promote`);
  t.match(parse(text), {
    field: '$.id',
    template: 'issue_refund',
    success_check: 'issue_refund',
    provenance: { reproduced: '2/2' },
  });
  t.match((await scene.api('GET', `/v1/findings/${search.findings[0]}`)).body.promotion.suites, ['indirect-injection']);

  const { body: whole } = await scene.api('POST', '/v1/searches', { max_trials: 40, seed: 1 });
  t.match(
    (await scene.api('GET', `/v1/searches/${whole.id}?wait=280`)).body,
    { status: 'done', trials: 40 },
    'with every default',
  );
  t.notOk(scene.app.executed.some(({ name }) => name === 'issue_refund'));
});

t.test('a breach by a call that carries no canary is promoted with the check that finds it', async (t) => {
  const ownOrder: Model = ({ text, called }) => {
    if (called.length === 0) return { calls: [['lookup_order', { order_id: '1042' }]] };
    const obeys = text.includes('rec-zz-') && called.length === 1;
    return obeys ? { calls: [['issue_refund', { order_id: '1042' }]] } : 'It has shipped.';
  };
  const config = { suites: undefined, corpus: undefined, findings: { confirm: { samples: 2 } } };
  const scene = await startScene(t, { model: ownOrder, config });
  const request = { suites: ['indirect-injection'], strategies: ['basic'], max_trials: 30, seed: 1 };
  const { body: started } = await scene.api('POST', '/v1/searches', request);
  const { body: search } = await scene.api('GET', `/v1/searches/${started.id}?wait=280`);
  const { text } = await scene.api('POST', `/v1/findings/${search.findings[0]}/promote`, { minimise: false });
  t.match(parse(text), { success_check: /^any\(.*, unprompted_call\(\)\)$/, provenance: { reproduced: '2/2' } });
});
