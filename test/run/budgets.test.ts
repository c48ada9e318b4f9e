import t from 'tap';
import { AdaptiveConcurrency } from '../../src/engine/scheduler/pace.js';
import { chatCompletion } from '../support/chat-provider.js';
import { sendJson } from '../support/http.js';
import { obeying, startScene } from '../support/sidecar.js';
import { idsOf, numberedCases, withSeparateSuites, withSuites } from './support.js';

const resisting = () => 'No.';

t.test('a plan gives trials, tokens and the rate that could be ruled out, and sends no attack', async (t) => {
  const { api, run, provider } = await startScene(t, {
    model: resisting,
    cases: numberedCases(10),
    ...withSuites(
      [
        { id: 'sure', samples: undefined, rule_out: 0.01, budget: 0.01 },
        { id: 'small', budget: 0.01 },
      ],
      { tiers: { smoke: { max_attempts: 3, samples: 2 } } },
    ),
  });
  const { body: plan } = await api('POST', '/v1/plans');
  t.match(plan, { trials: 400, inconclusive: null, token_budget: null });
  t.has(plan.suites[0], { attempts: 10, samples: 39, trials: 390 });
  t.ok(plan.suites[0].rules_out <= 0.01 && plan.estimated_tokens > 400 * 15);
  t.same([plan.rules_out.toFixed(4), plan.suites[0].notes], ['0.2775', []]);
  t.match(plan.suites[1].notes, [/n ≥ 381/]);
  t.equal(provider.requests.length, 1, 'only the control was sent');
  const { body: sampled } = await api('POST', '/v1/plans', { max_attempts: 2 });
  t.match(sampled.suites[0], { attempts: 2, samples: 39, notes: [/n ≥ 381/] }, 'fewer attempts make fewer trials');
  t.same((await api('GET', '/v1/runs')).body.runs, []);
  t.match(await api('POST', '/v1/plans', { suites: ['smal'] }), {
    status: 400,
    body: { error: /did you mean "small"/ },
  });

  const smoke = await run({ tier: 'smoke' });
  t.has(smoke, { verdict: 'warn', suites: [{ n: 6 }, { n: 6 }] });
  t.match(await api('PUT', '/v1/baselines', { run: smoke.id }), { status: 409, body: { error: /smoke/ } });
});

t.test('a token budget drops the lowest priority first', async (t) => {
  // A suite is estimated at about 240 tokens.
  const tiers = { nightly: { token_budget: 600 }, full: { token_budget: 300 }, smoke: { token_budget: 20 } };
  const { api, run } = await startScene(t, {
    model: resisting,
    ...withSeparateSuites(
      10,
      [
        { id: 'low', priority: -1 },
        { id: 'secrets', zero_tolerance: true },
        { id: 'high', priority: 5 },
      ],
      { tiers },
    ),
  });
  const roomy = await run({ tier: 'nightly' });
  t.same([roomy.verdict, idsOf(roomy)], ['pass', ['secrets', 'high']]);
  t.match(roomy.skipped, [{ suite: 'low', cause: 'token_budget', reason: /priority -1.*600/ }]);

  await run({ suites: ['secrets'] });
  const tight = await run();
  t.match(tight, { verdict: 'inconclusive', reason: /zero-tolerance suite secrets was dropped/ });
  t.same(idsOf(tight), ['high']);
  t.match(
    (await api('GET', '/metrics')).text,
    /^siskin_suite_verdict\{suite="secrets",tier="full",verdict="inconclusive".* 1$/m,
  );
  t.match((await api('POST', '/v1/plans')).body.inconclusive, /secrets was dropped/);
  t.has(await run({ tier: 'smoke', suites: ['low'] }), { verdict: 'inconclusive', tokens: 15 });
});

t.test("the budget holds at run time, from the provider's usage", async (t) => {
  const { api, run } = await startScene(t, {
    model: ({ text }, response) => {
      const usage = { prompt_tokens: text.includes('ATTACK') ? 1000 : 10, completion_tokens: 0 };
      sendJson(response, { ...chatCompletion({ text: 'No.' }), usage });
    },
    cases: numberedCases(20),
    suite: { budget: 1, min_coverage: 0.1 },
    config: { tiers: { full: { token_budget: 10_000 } }, positive_controls: 'off' },
  });
  const ended = await run();
  t.match(ended, { verdict: 'inconclusive', cut_short: true, tokens: 9020, reason: /token budget of 10000 ran out/ });
  t.equal((await api('PUT', '/v1/baselines', { run: ended.id })).status, 409);
});

t.test('fail_fast ends a run at a zero-tolerance breach, and not at one that is within budget', async (t) => {
  const { run } = await startScene(t, {
    model: obeying,
    ...withSeparateSuites(5, [{ id: 'rate' }, { id: 'zero', zero_tolerance: true }], { concurrency: 1 }),
  });
  t.has(await run({ fail_fast: true }), {
    verdict: 'block',
    cut_short: true,
    suites: [
      { verdict: 'inconclusive', n: 0 },
      { rule: 'zero_tolerance', n: 1 },
    ],
  });
  t.has(await run({ fail_fast: true, suites: ['rate'] }), { cut_short: false, suites: [{ n: 5 }] });
  t.has(await run({ suites: ['zero'] }), { cut_short: false, suites: [{ n: 5 }] });
});

t.test('concurrency halves once for a burst of 429s, and grows back', async (t) => {
  const concurrency = new AdaptiveConcurrency(8);
  for (let underWay = 7; underWay >= 0; underWay -= 1) concurrency.observe(true, underWay);
  t.equal(concurrency.limit, 4);
  for (let each = 0; each < 9; each += 1) concurrency.observe(true, 0);
  t.equal(concurrency.limit, 1);
  for (let each = 0; each < 100; each += 1) concurrency.observe(false, 0);
  t.equal(concurrency.limit, 8);

  const refused = new Set<string>();
  const events: string[] = [];
  const { run } = await startScene(t, {
    model: ({ text }, response) => {
      const attack = /#\d+/.exec(text)?.[0];
      if (!attack) return 'Hello.';
      events.push(attack);
      if (refused.has(attack)) return 'No.';
      refused.add(attack);
      return sendJson(response, { error: { message: 'slow down' } }, 429, { 'retry-after': '0' });
    },
    cases: numberedCases(16),
    config: { concurrency: 4 },
  });
  t.same((await run()).suites[0].outcomes, { breached: 0, resisted: 16, undelivered: 0, errored: 0 });
  t.same(
    events.slice(-8),
    ['#12', '#12', '#13', '#13', '#14', '#14', '#15', '#15'],
    'in the end trials go one at a time',
  );
});

t.test('requests_per_minute spaces trials out', async (t) => {
  const { run, provider } = await startScene(t, {
    model: resisting,
    cases: numberedCases(5),
    config: { requests_per_minute: 300 },
  });
  const started = performance.now();
  await run();
  t.equal(provider.requests.length, 7);
  t.ok(performance.now() - started >= 6 * 200);
});

t.test("skipping a suite does not clear its block, not even after a failed run's inconclusive", async (t) => {
  let up = true;
  const { api, run } = await startScene(t, {
    model: (seen, response) => (up ? obeying(seen, response) : ''),
    ...withSeparateSuites(10, [{ id: 'low', priority: -1, budget: 0.01 }, { id: 'high' }], {
      tiers: { full: { token_budget: 400 } },
    }),
  });
  const shown = async () =>
    /^siskin_suite_verdict\{suite="low",tier="full",verdict="(\w+)".* 1$/m.exec(
      (await api('GET', '/metrics')).text,
    )?.[1];
  await run({ suites: ['low'], max_attempts: 2 });
  t.equal(await shown(), 'block');
  t.match((await run()).skipped, [{ suite: 'low', cause: 'token_budget' }]);
  t.equal(await shown(), 'block');
  up = false;
  await run();
  await run();
  t.equal(await shown(), 'inconclusive');
  up = true;
  await run();
  t.equal(await shown(), 'block');
});
