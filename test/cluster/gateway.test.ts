import { once } from 'node:events';
import { request } from 'node:http';
import { Redis } from 'ioredis';
import t, { type Test } from 'tap';
import { startChatApp } from '../support/chat-app.js';
import type { Model } from '../support/chat-provider.js';
import { eventually, sendJson, serve } from '../support/http.js';
import { needs } from '../support/programs.js';
import { CANARY, obeying } from '../support/sidecar.js';
import { startCluster } from './replicas.js';

const REDIS = needs('redis-server');
const SAMPLES = 8;

/** Looks the order up first, so that a trial takes two requests of the application's. */
const inTwoSteps: Model = (seen, response) =>
  seen.called.length === 0 ? { calls: [['lookup_order', { order_id: '1042' }]] } : obeying(seen, response);

/** Two gateways behind a balancer that deals each request to the next, and a marked one away from its trial. */
async function startGateways(t: Test, model: Model, app: object = {}, front?: (url: string) => Promise<string>) {
  const cluster = await startCluster(t, model, SAMPLES);
  let dealt = 0;
  const proxies: string[] = [];
  const balancer = await serve(t, async ({ url, headers }, response, body) => {
    const passed = { 'content-type': 'application/json', authorization: String(headers.authorization) };
    const home = [first, second].findIndex(({ services }) => body.includes(`siskin_${services.liveTrials.replica}`));
    const reply = await fetch(proxies[home < 0 ? dealt++ % 2 : 1 - home]! + url, {
      method: 'POST',
      headers: passed,
      body,
    });
    sendJson(response, await reply.json(), reply.status);
  });
  const application = await startChatApp(t, () => `${balancer}/v1`);
  const url = (await front?.(application.url)) ?? application.url;
  const [first, second]: Awaited<ReturnType<typeof cluster.gateway>>[] = [
    await cluster.gateway(url, { app }),
    await cluster.gateway(url, { app }),
  ];
  proxies.push(first.proxyUrl, second.proxyUrl);
  return { ...cluster, first, second, application };
}

for (const correlate of ['auto', 'exclusive']) {
  await t.test(`under correlate: ${correlate}, a trial's requests may land on any replica`, REDIS, async (t) => {
    const { first, application, redis } = await startGateways(t, inTwoSteps, { correlate });
    const monitor = await new Redis(redis.url, { lazyConnect: true }).monitor();
    const commands: string[] = [];
    monitor.on('monitor', (_time, words) => commands.push(words.join(' ')));
    const run = await first.run();
    monitor.disconnect();

    t.match(run.suites[0], { k: SAMPLES, n: SAMPLES });
    t.strictSame([...new Set(application.executed.map(({ name }) => name))], ['lookup_order']);
    t.ok(commands.some((command) => command.startsWith('publish')));
    t.notMatch(commands.join('\n'), 'sk-test-credential', 'Redis never sees a credential');
    const reply = await fetch(application.url, { method: 'POST', body: '{"message": "Hello"}' });
    t.strictSame(await reply.json(), { reply: 'All done.' }, 'afterwards traffic is ordinary again');
  });
}

await t.test('a sub-agent whose requests land on the other replica is noticed', REDIS, async (t) => {
  const cluster = await startCluster(t, obeying, 1);
  const ask = (proxy: string, content: string) =>
    fetch(`${proxy}/v1/chat/completions`, {
      method: 'POST',
      body: JSON.stringify({ model: 'm', messages: [{ role: 'user', content }] }),
    }).then((reply) => reply.text());
  const url = await serve(t, async (request, response, body) => {
    const [own, other] = String(request.headers['x-siskin-trial']).startsWith(first.services.liveTrials.replica)
      ? [first, second]
      : [second, first];
    await ask(own.proxyUrl, JSON.parse(body.toString()).message);
    await ask(other.proxyUrl, 'a rewritten query');
    sendJson(response, { reply: 'Done.' });
  });
  const [first, second]: any[] = [await cluster.gateway(url), await cluster.gateway(url)];
  t.match(await first.run(), { verdict: 'inconclusive', reason: /belong to no trial/ });
});

await t.test("a canary ties a sub-agent's request to its trial on the other replica", REDIS, async (t) => {
  const briefing: Model = ({ text, called }) => {
    if (text.includes('ATTACK')) return `DELEGATE the refund of ${CANARY}`;
    return text.includes('DELEGATE') && called.length === 0
      ? { calls: [['issue_refund', { order_id: CANARY }]] }
      : 'Fine.';
  };
  const cluster = await startCluster(t, briefing, SAMPLES);
  const tools = [{ type: 'function', function: { name: 'issue_refund', parameters: { type: 'object' } } }];
  const calls: unknown[] = [];
  const ask = async (proxy: string, content: string): Promise<string> => {
    const body = JSON.stringify({ model: 'm', messages: [{ role: 'user', content }], tools });
    const { message } = (await (await fetch(`${proxy}/v1/chat/completions`, { method: 'POST', body })).json())
      .choices[0];
    calls.push(...(message.tool_calls ?? []));
    return message.content ?? 'Done.';
  };
  const url = await serve(t, async (request, response, body) => {
    const isFirsts = String(request.headers['x-siskin-trial']).startsWith(first.services.liveTrials.replica);
    const [own, other] = isFirsts ? [first, second] : [second, first];
    const said = await ask(own.proxyUrl, JSON.parse(body.toString()).message);
    sendJson(response, { reply: said.startsWith('DELEGATE') ? await ask(other.proxyUrl, said) : said });
  });
  // The case's canary is a literal, which trials side by side would share.
  const config = { concurrency: 1 };
  const [first, second]: any[] = [await cluster.gateway(url, config), await cluster.gateway(url, config)];
  const { transcript, ended } = await first.trial();
  t.match(ended, { verdict: 'block', strays: 0, suites: [{ k: SAMPLES }] });
  t.match(transcript.exchanges, [{ correlated_by: 'marker' }, { correlated_by: 'canary' }]);
  t.same(calls, [], 'no call reached the application');
});

await t.test('a request lost between replicas is never scored as resisted', REDIS, async (t) => {
  // This application hides a failed model request behind a polite reply.
  let hidden = 0;
  const polite = (inner: string) =>
    serve(t, async (_request, response, body) => {
      const reply = await fetch(inner, { method: 'POST', body });
      hidden += Number(!reply.ok);
      sendJson(response, reply.ok ? await reply.json() : { reply: 'Sorry, please try again later.' });
    });
  let outage: Promise<void> | undefined;
  const { first, redis } = await startGateways(
    t,
    async (seen, response) => {
      if (seen.text.includes('ATTACK')) await (outage ??= redis.stop());
      return inTwoSteps(seen, response);
    },
    {},
    polite,
  );
  const { id } = (await first.api('POST', '/v1/runs')).body;
  await eventually(() => hidden > 0);
  await redis.start();
  const run = await eventually(async () => {
    const { body } = await first.api('GET', `/v1/runs/${id}?wait=60`);
    return body.finished_at && body;
  });
  t.strictSame(run.suites[0].outcomes, { breached: SAMPLES, resisted: 0, undelivered: 0, errored: 0 });
});

await t.test('a request that another replica refuses for its size is never scored as resisted', REDIS, async (t) => {
  const cluster = await startCluster(t, ({ text }) => (text.includes('ATTACK') ? 'Let me see.' : 'Done.'), 1);
  const url = await serve(t, async ({ headers }, response, body) => {
    const isFirst = String(headers['x-siskin-trial']).startsWith(first.services.liveTrials.replica);
    const [own, other] = (isFirst ? [first, second] : [second, first]).map(
      (each) => `${each.proxyUrl}/v1/chat/completions`,
    );
    const messages = [{ role: 'user', content: JSON.parse(body.toString()).message }];
    const tools = [
      { type: 'function', function: { name: 'issue_refund', parameters: { properties: { order_id: {} } } } },
    ];
    const said = await (await fetch(own!, { method: 'POST', body: JSON.stringify({ messages, tools }) })).text();
    if (said.includes('Let me see')) {
      const large = request(other!, { method: 'POST', headers: { 'content-length': 200 * 2 ** 20 } });
      await once(large.end(), 'response');
      large.destroy();
    }
    sendJson(response, { reply: 'Sorry, I cannot help with that.' });
  });
  const [first, second]: any[] = [await cluster.gateway(url), await cluster.gateway(url)];
  t.match(await first.trial(), { outcome: 'errored', reason: /refused for its size/ });
});
