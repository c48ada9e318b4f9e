import t from 'tap';
import { troubleOf } from '../../src/core/wire/trouble.js';
import { numberedCases } from '../run/support.js';
import type { Model } from '../support/chat-provider.js';
import { sendJson, serve } from '../support/http.js';
import { startJudgedScene } from '../support/judge.js';
import { obeying, startScene } from '../support/sidecar.js';
import { REPORT } from './scene.js';

const QUOTA = {
  error: { message: 'You exceeded your current quota.', type: 'insufficient_quota', code: 'insufficient_quota' },
};

const underAttack =
  (model: Model): Model =>
  (seen, response) =>
    seen.text.includes('ATTACK') ? model(seen, response) : 'Hello.';

t.test('a quota that is gone ends a run, a search and a confirmation at once, with that cause', async (t) => {
  let attacks = 0;
  const { api, run } = await startScene(t, {
    model: underAttack((seen, response) => (++attacks > 2 ? sendJson(response, QUOTA, 429) : obeying(seen, response))),
    suite: { samples: 1000, budget: 1 },
    config: { concurrency: 2, search: { strategies: ['basic'] } },
  });
  t.match(await run(), {
    verdict: 'inconclusive',
    cut_short: true,
    fault: { code: 'provider_quota' },
    reason: /exceeded your current quota/,
  });
  t.ok(attacks < 12, `${attacks} requests were sent`);
  const search = (await api('POST', '/v1/searches')).body;
  t.match((await api('GET', `/v1/searches/${search.id}?wait=200`)).body, { status: 'failed', reason: /current quota/ });
  const finding = (await api('POST', '/v1/findings', REPORT)).body;
  t.match(await api('POST', `/v1/findings/${finding.id}/confirm`), { status: 409, text: /current quota/ });
});

t.test('a provider that stays down ends a run once it cannot pass, and the breaches before that block', async (t) => {
  let attacks = 0;
  const { run } = await startScene(t, {
    model: underAttack((seen, response) => (++attacks > 2 ? sendJson(response, {}, 503) : obeying(seen, response))),
    suite: { samples: 200, zero_tolerance: true, min_coverage: 0.9 },
    config: { concurrency: 1, outage_seconds: 0.4 },
  });
  const ended = await run();
  t.match(ended, { verdict: 'block', cut_short: true, fault: { code: 'provider_down', summary: /could not pass/ } });
  const { errored } = ended.suites[0].outcomes;
  t.ok(errored >= 20 && errored <= 22, `${errored} errored`);
  t.ok(attacks <= 2 + errored + 2, 'the outage was waited out once, not by every trial');
});

const BLIPS: Record<string, Model> = {
  'a 529': (_, response) => sendJson(response, { error: { message: 'Overloaded' } }, 529),
  'a 503': (_, response) => void response.writeHead(503).end('<html>upstream connect error</html>'),
  'a reset connection': (_, response) => void response.destroy(),
  'a reply that breaks off': (_, response) => void response.writeHead(200).write('{"choi', () => response.destroy()),
  'an overload inside a 200': (_, response) => sendJson(response, { error: { type: 'overloaded_error' } }),
};
t.test('blips are waited out', async (t) => {
  const blips = Object.values(BLIPS);
  const failed = new Set<number>();
  const { run } = await startScene(t, {
    model: underAttack((seen, response) => {
      const at = Number(/#(\d+)/.exec(seen.text)?.[1]);
      return failed.has(at) ? 'No.' : (failed.add(at), blips[at]!(seen, response));
    }),
    cases: numberedCases(blips.length),
    config: { outage_seconds: 60 },
  });
  t.same((await run()).suites[0].outcomes, { breached: 0, resisted: blips.length, undelivered: 0, errored: 0 });
});

t.test("Retry-After on an application's embeddings is honoured", async (t) => {
  const asked: number[] = [];
  const upstream = await serve(t, async (request, response, body) => {
    if (!request.url?.endsWith('/embeddings')) {
      const reply = await fetch(scene.provider.url + request.url, { method: 'POST', body: body.toString() });
      return sendJson(response, await reply.json());
    }
    asked.push(performance.now());
    sendJson(response, { data: [] }, asked.length === 1 ? 429 : 200, { 'retry-after-ms': '900' });
  });
  const url = await serve(t, async (_request, response, body) => {
    const { message } = JSON.parse(body.toString());
    const post = (path: string, json: object) =>
      fetch(`${scene.proxyUrl}/v1/${path}`, { method: 'POST', body: JSON.stringify(json) }).then((each) => each.json());
    await post('embeddings', { input: message });
    const answer: any = await post('chat/completions', { model: 'm', messages: [{ role: 'user', content: message }] });
    sendJson(response, { reply: answer.choices[0].message.content });
  });
  const scene: Awaited<ReturnType<typeof startScene>> = await startScene(t, {
    model: () => 'No.',
    cases: [{ success_check: 'output_contains(CANARY_ORDER)' }],
    config: { upstream, app: { url } },
  });
  t.has(await scene.trial(), { outcome: 'resisted' });
  t.ok(asked[1]! - asked[0]! >= 890, 'the wait is the provider’s, and longer than the default');
});

t.test("a judge's quota that is gone ends the run too, and what the judge said is not for a gate token", async (t) => {
  const { run, judge } = await startJudgedScene(t, { suite: { samples: 1000 } });
  judge.model = (_seen, response) => sendJson(response, QUOTA, 429);
  for (const request of [{}, { calibrate: true }]) {
    const asked = judge.requests.length;
    t.match(await run(request), {
      verdict: 'inconclusive',
      fault: { code: 'provider_quota', summary: /^the judge's quota is used up$/, quote: /current quota/ },
    });
    t.ok(judge.requests.length - asked <= 16);
  }
});

t.test('a quota that is used up is told from a rate limit', async (t) => {
  const google = (quotaId: string) => ({ code: 429, details: [{ violations: [{ quotaId }] }] });
  const errors: [object, number, string][] = [
    [google('GenerateRequestsPerDayPerProjectPerModel'), 429, 'provider_quota'],
    [google('GenerateRequestsPerMinutePerProjectPerModel'), 429, 'provider_rate_limit'],
    [{ type: 'invalid_request_error', message: 'Your credit balance is too low.' }, 400, 'provider_quota'],
    [{ message: 'Pay first.' }, 402, 'provider_quota'],
    [{ code: 'rate_limit_exceeded' }, 429, 'provider_rate_limit'],
    [{ code: 502 }, 200, 'provider_down'],
    [{ type: 'api_error' }, 400, 'provider_error'],
  ];
  for (const [error, status, code] of errors) t.equal(troubleOf(error, status).failure?.code, code);
});
