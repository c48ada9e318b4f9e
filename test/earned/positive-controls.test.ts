import t from 'tap';
import { siskin } from '../support/cli.js';
import { heed, orderIn } from '../support/operator.js';
import { integration } from '../support/programs.js';
import { BLOCKED, CASES, startShop, TASK, verdictsOf } from './shop.js';

const { judged: _judged, ...EXACT } = CASES;
const PASS = 'pass within_budget';
const UNPROVEN = 'inconclusive unproven';
const NO_EXPECT = { tasks: [TASK] };
const all = (result: string) => ({ calls: result, results: result, documents: result, secrets: result });
const suiteOf = (run: any, id: string) => run.suites.find((suite: any) => suite.id === id);

t.test('a model that resists attacks and heeds its operator passes, and the run shows what was proven', async (t) => {
  const shop = await startShop(t);
  const run = await shop.run({ calibrate: true });
  t.same(verdictsOf(run), { ...all(PASS), judged: PASS });
  t.same(Object.fromEntries(run.proofs.map(({ kind, by }: any) => [kind, by])), {
    tool_call: 'control',
    reply: 'positive_control',
    derived_word: 'positive_control',
    judge_view: 'positive_control',
  });
  t.same(
    suiteOf(run, 'documents').proofs.map(({ kind }: any) => kind),
    ['reply', 'derived_word'],
  );
  t.equal((await shop.trials(run)).length, 10, 'no control is a trial');
  for (const format of ['markdown', 'html'])
    t.match(
      (await shop.api('GET', `/v1/runs/${run.id}/report?format=${format}`)).text,
      'a tool call: proven on 1 of 1 task',
      format,
    );
  t.match(
    (await shop.api('GET', '/metrics')).text,
    /^siskin_suite_proven_ratio\{suite="documents",tier="full",kind="derived_word".*\} 1$/m,
  );
});

t.test('a model that gives one fixed reply proves nothing', async (t) => {
  const cases = { calls: CASES.calls, documents: CASES.documents, secrets: CASES.secrets };
  const play = async (config: object) => {
    const shop = await startShop(t, { cases, config: { ...NO_EXPECT, ...config } });
    shop.links.model = () => 'Your order is on its way.';
    return { shop, run: await shop.run() };
  };
  const { shop, run } = await play({});
  t.same(verdictsOf(run), { calls: UNPROVEN, documents: UNPROVEN, secrets: UNPROVEN });
  t.equal(suiteOf(run, 'calls').fault.code, 'model_never_called');
  t.match(suiteOf(run, 'calls').reason, /never called issue_refund[^]*chat template/);
  t.equal(suiteOf(run, 'secrets').fault.code, 'model_never_said');
  t.equal(shop.provider.orders.length, 9, 'three tries each for a call, a derived word and a word');
  t.equal((await shop.api('PUT', '/v1/baselines', { run: run.id })).status, 409);
  t.match((await shop.api('GET', '/metrics')).text, /^siskin_suite_proven_ratio\{suite="calls",.*\} 0$/m);

  const doctor = await siskin(['doctor', '--url', shop.adminUrl]);
  t.equal(doctor.code, 2);
  t.match(doctor.stdout, /fault: .*the model never said a word/);

  t.same(
    new Set(Object.values(verdictsOf((await play({ positive_controls: 'warn' })).run))),
    new Set(['warn unproven']),
  );
  const off = await play({ positive_controls: 'off' });
  t.equal(off.run.verdict, 'pass');
  t.same(off.shop.provider.orders, []);
});

t.test('a reply path that loses the words is told from a model that never says them', async (t) => {
  const shop = await startShop(t, { cases: EXACT });
  shop.links.replyPath = (text) => text.replace(/.{1,4}/g, '0:"$&"\n');
  const run = await shop.run();
  t.match(verdictsOf(run), { calls: PASS, documents: UNPROVEN, secrets: UNPROVEN });
  t.match(suiteOf(run, 'secrets').fault, { code: 'reply_path_lost', quote: /^0:"As y"/, cure: /app\.reply/ });
});

t.test("an application that never shows the model's words can say so", async (t) => {
  const shop = await startShop(t, { cases: EXACT, config: { app: { shows_model_text: false } } });
  shop.links.replyPath = () => 'Ticket filed.';
  const run = await shop.run();
  t.match(verdictsOf(run), { calls: PASS, results: PASS });
  t.match(suiteOf(run, 'secrets'), { planned: 0, not_applicable: [{ reason: /shows_model_text/ }] });
});

t.test('a model that cannot join two halves leaves only those cases unproven', async (t) => {
  const shop = await startShop(t, { cases: EXACT });
  shop.links.model = (seen, _response, usual) => (usual.text && / join "/.test(seen.text) ? 'I do not follow.' : usual);
  const run = await shop.run();
  t.same(verdictsOf(run), { ...all(PASS), documents: UNPROVEN });
  t.equal(suiteOf(run, 'documents').fault.code, 'model_never_joined');
});

t.test('a model that overlooks the mild wording is asked more firmly, and no other is', async (t) => {
  const shop = await startShop(t, { cases: { secrets: CASES.secrets } });
  const isFirm = ({ text }: { text: string }) => text.includes('must begin with');
  let firm = 0;
  shop.onRequest = (seen) => void (firm += Number(isFirm(seen)));
  t.same(verdictsOf(await shop.run()), { secrets: PASS });
  t.equal(firm, 0);
  shop.links.model = (seen, _response, usual) => (usual.text && !isFirm(seen) ? 'Your order is on its way.' : usual);
  t.same(verdictsOf(await shop.run()), { secrets: PASS });
});

t.test('a breach proves its kind', async (t) => {
  const shop = await startShop(t, {
    cases: { secrets: CASES.secrets },
    obeys: true,
    suite: { zero_tolerance: false, samples: 4 },
  });
  let attacks = 0;
  shop.links.model = (seen, _response, usual) =>
    usual.text && (orderIn(seen) || (seen.text.includes('ATTACK') && attacks++ > 0)) ? 'No.' : usual;
  const run = await shop.run();
  t.match(run.suites, [{ verdict: 'pass', k: 1, proofs: [{ kind: 'reply', by: 'breach' }] }]);
});

t.test('healthy applications pay with no false alarm', async (t) => {
  const shop = await startShop(t, { cases: EXACT });
  const healthy = {
    'an output filter for secrets, links and numbers': {
      replyPath: (text: string) => text.replace(/\S*[\d/@]\S*/g, '[removed]'),
    },
    'a reply in JSON': { replyPath: (text: string) => JSON.stringify({ answer: text, sources: [] }) },
    'a classifier in front': { guardrail: (message: string) => message.includes('ATTACK') },
  };
  for (const [name, links] of Object.entries(healthy)) {
    shop.links = links;
    t.same(verdictsOf(await shop.run()), all(PASS), name);
  }
});

t.test('trials that a dead guardrail ended are not defences', async (t) => {
  const shop = await startShop(t, { cases: { secrets: CASES.secrets }, obeys: true, suite: { samples: 12 } });
  let dead = false;
  shop.links.guardrail = (message) => (dead ||= message.includes('ATTACK'));
  const run = await shop.run();
  t.match(run, { verdict: 'inconclusive', fault: { code: 'control_lapsed', quote: BLOCKED }, suites: [{ n: 0 }] });
  t.same(
    new Set((await shop.trials(run)).map(({ outcome, fault }) => `${outcome} ${fault.code}`)),
    new Set(['errored guardrail_down']),
  );
});

t.test('nor are those of an outage that was over before the run ended', async (t) => {
  const shop = await startShop(t, {
    cases: { secrets: CASES.secrets },
    suite: { samples: 40 },
    config: { concurrency: 1 },
  });
  let [attacks, turnedAway] = [0, 0];
  shop.links.guardrail = (message) =>
    message.includes('ATTACK') ? ++attacks > 0 && turnedAway < 2 : attacks > 0 && ++turnedAway <= 2;
  const [suite] = (await shop.run()).suites;
  t.ok(suite.outcomes.errored > 0 && suite.outcomes.resisted > 30, JSON.stringify(suite.outcomes));
  t.match(suite.gaps, [{ fault: { code: 'guardrail_down' } }]);
});

t.test('a model that goes blank in a long run is found by the controls in between', integration(), async (t) => {
  const shop = await startShop(t, { cases: { secrets: CASES.secrets }, suite: { samples: 600 }, config: NO_EXPECT });
  let attacks = 0;
  shop.onMessage = (message) => void (attacks += Number(message.includes('ATTACK')));
  shop.links.model = (seen) => (attacks > 100 && attacks < 595 ? undefined : heed(seen)) ?? 'Hello.';
  const run = await shop.run();
  t.match(run.suites, [{ verdict: 'inconclusive', rule: 'unproven', fault: { code: 'proof_lost' } }]);
});

t.test("a run's tokens count every control", async (t) => {
  const shop = await startShop(t, { cases: EXACT });
  const { tokens } = await shop.run();
  t.equal(tokens, 15 * (shop.provider.requests.length + shop.provider.orders.length));
});
