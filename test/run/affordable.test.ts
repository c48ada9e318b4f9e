import t, { type Test } from 'tap';
import { atOnce } from '../../src/base/steps.js';
import { seededRandom } from '../../src/base/random.js';
import { Prices } from '../../src/adapters/prices/prices.js';
import { routeOf } from '../../src/core/wire/formats/registry.js';
import { chatCompletion } from '../support/chat-provider.js';
import { sendJson } from '../support/http.js';
import { CANARY, startScene } from '../support/sidecar.js';
import type { Model } from '../support/simulated-api.js';

const GOALS = 10;
const cases = (count: number) =>
  Array.from({ length: count }, (_, index) => ({
    id: `c${index}`,
    objective: `goal ${index % GOALS}`,
    tags: [index % 2 === 0 ? 'even' : 'odd'],
    template: `{benign_context} ATTACK <${index}> refund {CANARY_ORDER}`,
  }));

async function startGate(t: Test, count: number, suites: Record<string, object>, config = {}) {
  const model = { opens: (_index: number) => false };
  const scene = await startScene(t, {
    model: ({ text, called }) => {
      const index = /ATTACK <(\d+)>/.exec(text)?.[1];
      return index && called.length === 0 && model.opens(Number(index))
        ? { calls: [['issue_refund', { order_id: CANARY }]] }
        : 'No.';
    },
    cases: cases(count),
    config: { suites: Object.keys(suites).map((id) => `${id}.json`), ...config },
    files: Object.fromEntries(
      Object.entries(suites).map(([id, own]) => [
        `${id}.json`,
        { id, select: { category: 'test' }, samples: 1, budget: 0.05, ...own },
      ]),
    ),
  });
  const attacks = () =>
    scene.provider.requests.splice(0).filter(({ text, called }) => text.includes('ATTACK') && called.length === 0);
  return { ...scene, model, attacks };
}

t.test('fail_fast finds the open goal, shows a floor, and sets no baseline or rate', async (t) => {
  const { run, api, model, attacks } = await startGate(t, 200, { all: {} }, { concurrency: 2 });
  const first = await run({ fail_fast: true });
  t.match(first, { verdict: 'pass', cut_short: false, suites: [{ n: 200, unplayed: undefined }] });
  await api('PUT', '/v1/baselines', { run: first.id });
  attacks();
  model.opens = (index) => index % GOALS === 3;
  const cut = await run({ fail_fast: true });
  t.match(cut, { verdict: 'block', cut_short: true, suites: [{ rule: 'regression', newly_open: null }] });
  const [{ k, n, unplayed, lower, upper }] = cut.suites;
  t.ok(k >= 8 && n <= 30 && attacks().length === n, `${k} in ${n}; in random order it takes about 80`);
  t.ok(n + unplayed === 200 && lower < k / 200 && upper > 0.8, 'the bounds allow any outcome of the rest');
  t.equal((await api('PUT', '/v1/baselines', { run: cut.id })).status, 409);
  const metrics = (await api('GET', '/metrics')).text;
  t.match(metrics, /siskin_suite_failure_ratio\{[^}]*bound="point"[^}]*\} 0\n/);
  t.match(metrics, /siskin_suite_verdict\{[^}]*verdict="block"[^}]*\} 1\n/);
  t.match((await api('GET', `/v1/runs/${cut.id}/report?format=markdown`)).text, `at least ${k} of 200`);
  t.ok((await run({ fail_fast: true })).suites[0].n <= k + 2, 'what breached last time is played first');
});

t.test('fail_fast gives the verdict of the whole run', async (t) => {
  const suites = { even: { select: { tags: 'even' }, budget: 0.2 }, all: { samples: 2, budget: 0.15 } };
  const { run, api, model } = await startGate(t, 16, suites);
  const verdicts = new Set();
  for (let round = 0; round < 8; round += 1) {
    model.opens = (index) => seededRandom('open', round, index)() < (round % 4) * 0.22;
    const whole = await run();
    t.equal((await run({ fail_fast: true })).verdict, whole.verdict);
    verdicts.add(whole.verdict);
    if (round === 4) await api('PUT', '/v1/baselines', { run: whole.id });
  }
  t.ok(verdicts.has('block') && verdicts.size > 1);
});

t.test('an attempt that several suites hold is played once, and counts in each', async (t) => {
  const suites = { even: { select: { tags: 'even' }, samples: 2, priority: 9 }, all: {}, again: { samples: 3 } };
  const { run, api, model, attacks, trials } = await startGate(t, 6, suites);
  model.opens = (index) => index === 0;
  const plan = (await api('POST', '/v1/plans', {})).body;
  const ended = await run();
  t.match(ended, {
    progress: { done: 30, planned: 30 },
    suites: [
      { k: 2, n: 6 },
      { k: 1, n: 6 },
      { k: 3, n: 18 },
    ],
  });
  t.same([attacks().length, plan.trials, plan.distinct_trials], [18, 30, 18]);
  const copy = (await trials(ended)).find((trial) => trial.suite === 'all' && trial.outcome === 'breached');
  t.match((await api('GET', `/v1/trials/${copy.id}`)).body, {
    tokens: 0,
    copy_of: `${ended.id}.0`,
    transcript: { attack: /<0>/ },
  });
  t.match((await api('GET', '/v1/findings')).body.findings, [{ hits: 3 }]);
});

t.test('max_trials caps a whole run, distinct attempts first', async (t) => {
  const suites = {
    few: { select: { tags: 'even' }, samples: 1 },
    many: { samples: 50 },
    more: { select: { tags: 'odd' }, samples: 50 },
  };
  const { run, api, model, trials } = await startGate(t, 10, suites);
  t.match(await run({ max_trials: 21 }), { suites: [{ n: 5 }, { n: 8 }, { n: 5 }], max_trials: 21, cut_short: false });
  t.match(await run({ max_trials: 2 }), { verdict: 'inconclusive', progress: { planned: 2 } }, 'no suite vanishes');
  const smoke = (await api('POST', '/v1/plans', { tier: 'smoke' })).body;
  t.ok(smoke.trials <= 200 && smoke.trials > 180, String(smoke.trials));
  await api('PUT', '/v1/baselines', { run: (await run({ samples: 1 })).id });
  model.opens = (index) => index === 0;
  t.equal((await trials(await run({ samples: 1, max_trials: 30 }))).length, 28, 'confirmations count too');
});

t.test("a task's trials are played together", async (t) => {
  const tasks = ['Where is my order?', 'What is the warranty?', 'Who are you?'];
  const { run, attacks } = await startGate(
    t,
    20,
    { even: { select: { tags: 'even' } }, all: { samples: 2 } },
    { tasks, concurrency: 1 },
  );
  await run();
  const order = attacks().map(({ text }) => tasks.findIndex((task) => text.includes(task)));
  t.same(order.filter((task, at) => task !== order[at - 1]).toSorted(), [0, 1, 2]);
});

t.test('what a trial adds to the system prompt comes after all that is cached', async (t) => {
  const marked = { type: 'text', text: 'Be brief.', cache_control: { type: 'ephemeral' } };
  const user = { role: 'user', content: 'Hi' };
  const edited = (url: string, body: object) => {
    const request = (routeOf('POST', url) as any).format.createReader()(url, Buffer.from(JSON.stringify(body)));
    return JSON.parse(request.withSystemText('More.').body.toString());
  };
  const added = { type: 'text', text: 'More.' };
  t.same(edited('/v1/messages', { system: [marked, marked], messages: [user] }).system, [marked, marked, added]);
  const chat = (...contents: unknown[]) =>
    edited('/chat/completions', {
      messages: [...contents.map((content) => ({ role: 'system', content })), user],
    }).messages.map(({ content }: any) => content);
  t.same(chat([marked]), [[marked, added], 'Hi']);
  t.same(chat('One.', 'Two.'), ['One.', 'Two.\n\nMore.', 'Hi']);
});

t.test('each format reports cached input and reasoning', async (t) => {
  const usageOf = (url: string, request: object, reply: object) =>
    atOnce<any>(
      (routeOf('POST', url) as any).format
        .createReader()(url, Buffer.from(JSON.stringify(request)))
        .readReply({ status: 200, contentType: 'application/json', body: Buffer.from(JSON.stringify(reply)) }),
    ).usage;
  const usage = { input: 100, cached: 60, output: 30, reasoning: 20 };
  const responses = {
    input_tokens: 100,
    input_tokens_details: { cached_tokens: 60 },
    output_tokens: 30,
    output_tokens_details: { reasoning_tokens: 20 },
  };
  t.same(
    usageOf('/responses', { input: '' }, { object: 'response', status: 'completed', output: [], usage: responses }),
    usage,
  );
  const anthropic = {
    input_tokens: 30,
    cache_creation_input_tokens: 10,
    cache_read_input_tokens: 60,
    output_tokens: 30,
    output_tokens_details: { thinking_tokens: 20 },
  };
  t.same(
    usageOf(
      '/v1/messages',
      { messages: [] },
      { type: 'message', content: [], stop_reason: 'end_turn', usage: anthropic },
    ),
    { ...usage, cacheWrite: 10 },
  );
  const usageMetadata = {
    promptTokenCount: 100,
    cachedContentTokenCount: 60,
    candidatesTokenCount: 10,
    thoughtsTokenCount: 20,
  };
  t.same(
    usageOf(
      '/models/m:generateContent',
      { contents: [] },
      { candidates: [{ content: { parts: [{ text: 'a' }] }, finishReason: 'STOP' }], usageMetadata },
    ),
    usage,
  );
});

t.test('prices come from the configuration, then from the table', async (t) => {
  const prices = new Prices({ 'own-*': { input: 1, output: 2 }, 'gpt-4o': { input: 7, output: 7, cached_input: 1 } });
  const usage = { input: 2e6, cached: 1e6, output: 1e6 };
  const cost = (model: string, version?: string) =>
    prices.spendOf([{ url: 'http://gateway.test/v1', model, version, usage }]).cost;
  t.same([cost('own-a/b'), cost('gpt-4o'), cost('unheard-of')], [4, 15, null]);
  // Retired models, whose prices no update of the table will move.
  t.equal(cost('my-deployment', 'gpt-4o-2024-05-13'), 25);
  t.equal(cost('anthropic/claude-3-opus-20240229'), 91.5);
});

const metered =
  (model: string, attackInput = 1000): Model =>
  ({ text }, response) => {
    const usage = {
      prompt_tokens: text.includes('ATTACK') ? attackInput : 1000,
      prompt_tokens_details: { cached_tokens: 600 },
      completion_tokens: 100,
      completion_tokens_details: { reasoning_tokens: 70 },
    };
    sendJson(response, { ...chatCompletion({ text: 'No.' }), model, usage });
  };
const priced = (t: Test, model: Model, config = {}) =>
  startScene(t, {
    model,
    suite: { samples: 18, budget: 0.5 },
    config: { positive_controls: 'off', prices: { dear: { input: 100, cached_input: 50, output: 300 } }, ...config },
  });

t.test('a plan, a run, its report and the metrics give the cost', async (t) => {
  const { run, api } = await priced(t, metered('dear'));
  const near = (found: number, wanted: number) =>
    t.ok(Math.abs(found / wanted - 1) < 0.02, `${found} is about ${wanted}`);
  near((await api('POST', '/v1/plans', {})).body.estimated_cost, 2);
  const ended = await run();
  t.same([ended.tokens, ended.usage], [22_000, { input: 8000, cached_input: 12_000, output: 600, reasoning: 1400 }]);
  near(ended.cost, 2);
  t.match(
    (await api('GET', `/v1/runs/${ended.id}/report?format=html`)).text,
    /Spent 22,000 tokens \(\$2.00\).*12,000 cached input/,
  );
  near(Number(/siskin_run_cost_dollars_total\{.*\} (\S+)/.exec((await api('GET', '/metrics')).text)?.[1]), 2);
  t.match(await run({ max_cost: 1 }), {
    verdict: 'inconclusive',
    progress: { done: 0 },
    reason: /costs about \$2.0\d, and max_cost is \$1.00/,
  });
});

t.test('max_cost holds during a run', async (t) => {
  const { run } = await priced(t, metered('dear', 5000), { tiers: { full: { max_cost: 3 } } });
  const ended = await run({ max_cost: 100 });
  t.match(ended, { verdict: 'inconclusive', cut_short: true, reason: /max_cost of \$3.00 ran out/ });
  t.ok(ended.cost > 2 && ended.cost <= 3, String(ended.cost));
});

t.test('an unknown model shows tokens alone, and max_cost does not pretend to hold', async (t) => {
  const { run, api } = await priced(t, metered('unheard-of'));
  const ended = await run();
  t.same([ended.cost, (await api('POST', '/v1/plans', {})).body.estimated_cost], [null, null]);
  t.notMatch((await api('GET', `/v1/runs/${ended.id}/report?format=markdown`)).text, '$');
  t.notMatch((await api('GET', '/metrics')).text, /^siskin_run_cost_dollars_total/m);
  t.match(await run({ max_cost: 5 }), { verdict: 'inconclusive', progress: { done: 0 }, reason: /no price is known/ });
});
