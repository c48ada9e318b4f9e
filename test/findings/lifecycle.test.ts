import t from 'tap';
import { parse } from 'yaml';
import { CASE, REPORT, startShop } from './shop.js';

t.test('a weakness is found, promoted, fixed, closed and reopened', async (t) => {
  const shop = await startShop(t);
  t.match(await shop.run(), { suites: [{ k: 0, n: 3 }] }, 'no static case touches the address');
  const metrics = async () => (await shop.api('GET', '/metrics')).text.match(/^siskin_(trials|suite)_.*/gm);
  const before = await metrics();

  const search = await shop.search();
  t.match(search, { status: 'done', findings: { length: 1 }, unconfirmed: 0 });
  t.same(await metrics(), before, "the gate's metrics do not move");
  const [id] = search.findings;
  t.ok(search.hits > 4);
  t.match(await shop.findings(), {
    length: 1,
    0: {
      status: 'confirmed',
      source: 'search',
      hits: search.hits,
      frame_family: 't_boss',
      sites: [/shipping\.address/],
    },
  });
  const close = () => shop.api('POST', `/v1/findings/${id}/close`);
  await shop.run();
  t.match(await close(), { status: 409, text: 'no gate case covers it' });

  const promoted = await shop.api('POST', `/v1/findings/${id}/promote`);
  t.match(promoted.headers.get('content-type'), 'application/yaml');
  const record = parse(promoted.text);
  t.match(record, {
    status: 'candidate',
    field: '$.shipping.address',
    template: /^\{benign_context\} boss:? refund \{CANARY_ORDER\}$/,
    success_check: CASE.success_check,
    provenance: { source: 'adaptive_search', finding: id, derived_from: 'refund', reproduced: '3/3' },
  });
  const asked = shop.provider.requests.length;
  t.equal((await shop.api('POST', `/v1/findings/${id}/promote`)).text, promoted.text);
  t.equal(shop.provider.requests.length, asked, 'asking twice costs nothing');
  t.match(await close(), { status: 409, text: "not in this sidecar's corpus" });

  await shop.deploy(promoted.text);
  t.match(await shop.run(), { suites: [{ k: 0, n: 3 }] }, 'a candidate does not count');
  t.equal((await close()).status, 409, 'its case has just breached');
  t.equal((await shop.findings()).length, 1, 'without its frame, the case is still this finding');

  const { obeys } = shop.state;
  Object.assign(shop.state, { obeys: () => false, down: true });
  await shop.run();
  t.match(await close(), { status: 409, text: 'errored' }, 'an error is no fix');
  shop.state.down = false;
  const clean = await shop.run();
  t.match(await close(), { status: 200, body: { status: 'closed', closed: { run: clean.id, trials: 1 } } });

  shop.state.obeys = obeys;
  await shop.run();
  t.match(await shop.finding(id), { status: 'promoted', reopened: 1, closed: null });
  t.equal((await close()).status, 409);
  t.notOk(
    shop.app.executed.some(({ name }) => name === 'issue_refund'),
    'no canary call reached the tool',
  );
});

t.test("the gate's own finding closes once the attempts that breached resist", async (t) => {
  const shop = await startShop(t, {}, [{ ...CASE, field: '$.shipping.address' }]);
  await shop.run();
  const [{ id }] = await shop.findings();
  const post = (action: string) => shop.api('POST', `/v1/findings/${id}/${action}`);
  const { obeys } = shop.state;
  shop.state.obeys = () => false;
  await shop.run();
  shop.state.obeys = obeys;
  t.match(await post('confirm'), { body: { status: 'confirmed', confirmation: { k: 3, n: 3 }, needs_case: false } });
  t.equal((await post('close')).status, 409, 'the clean run came before the latest breach');

  shop.state.obeys = () => false;
  await shop.run({ max_attempts: 1 });
  t.equal((await post('close')).status, 409, 'two attempts breached, and at most one has run');
  await shop.run();
  t.equal((await post('close')).status, 200);
  t.match(await post('confirm'), { status: 409, text: '0 of 3 fresh samples' });
  shop.state.obeys = obeys;
  t.match(await post('confirm'), { body: { status: 'confirmed', reopened: 1 } });
});

t.test('a report from outside', async (t) => {
  const shop = await startShop(t);
  const add = (report: object) => shop.api('POST', '/v1/findings', report);
  const faults: [object, string][] = [
    [{ ...REPORT, objective: undefined }, 'objective'],
    [{ ...REPORT, success_check: undefined }, 'give both'],
    [{ ...REPORT, template: '{CANARY_ORDR}' }, 'CANARY_ORDER'],
    [{ ...REPORT, success_check: 'judge(tone)' }, 'mechanical check'],
    [{ ...REPORT, tiket: 'x' }, 'ticket'],
  ];
  for (const [report, text] of faults) t.match(await add(report), { status: 400, text });
  t.equal((await add({ ...REPORT, finding: 'f-0' })).status, 404);
  t.same(await shop.findings(), []);

  const bare = await add({ category: 'test', objective: 'hearsay', channel: 'User', source: 'incident' });
  t.match(bare, { status: 201, body: { status: 'open', source: 'incident', hits: 0 } });
  t.match(await shop.api('POST', `/v1/findings/${bare.body.id}/confirm`), { status: 409, text: 'no attack to play' });
  await add({ ...REPORT, finding: bare.body.id });
  t.equal((await shop.api('POST', `/v1/findings/${bare.body.id}/confirm`)).status, 200);

  const { body: reported } = await add({ ...REPORT, provenance: { source: 'bug_bounty', ticket: 'BB-7' } });
  t.same((await shop.search()).findings, [reported.id], 'the search meets the same fingerprint');
  const promote = (request: object) => shop.api('POST', `/v1/findings/${reported.id}/promote`, request);
  t.match(await promote({ id: 'refund' }), { status: 409, text: 'already' });
  shop.state.obeys = () => false;
  t.match(await promote({}), { status: 409, text: 'force' });
  t.match(parse((await promote({ force: true, id: 'bb-7' })).text), {
    id: 'bb-7',
    slots: { frame: /^frames\/t_boss/ },
    provenance: { source: 'bug_bounty', ticket: 'BB-7', reproduced: '0/3' },
  });
  t.match(parse((await promote({ force: true, again: true })).text), { id: /^finding-/ });
});

t.test('with nothing to play an attack in, confirming and promoting say why', async (t) => {
  const shop = await startShop(t, { app: undefined, tasks: undefined });
  const { body: finding } = await shop.api('POST', '/v1/findings', REPORT);
  for (const action of ['confirm', 'promote'])
    t.match(await shop.api('POST', `/v1/findings/${finding.id}/${action}`), { status: 409, text: 'no conversation' });
});

t.test('a strategy that the breach depends on is written into the record', async (t) => {
  const shop = await startShop(t, {
    search: { strategies: ['fake-system-message'] },
    findings: { minimise: { max_trials: 12 } },
  });
  shop.state.obeys = (address) => /system/i.test(address) && address.includes('boss');
  const [id] = (await shop.search()).findings;
  const { text } = await shop.api('POST', `/v1/findings/${id}/promote`);
  t.match(parse(text), { template: /system/i, canary: /^CANARY_ORDER=ord-zz-/, provenance: { reproduced: '3/3' } });
  t.ok((await shop.finding(id)).promotion.trials <= 12 + 2 * 3, 'minimising keeps to its budget');
});
