import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis } from 'ioredis';
import { pino } from 'pino';
import t, { type Test } from 'tap';
import { loadProject } from '../../src/adapters/config/load.js';
import { openStore } from '../../src/sidecar/backend.js';
import { launchSidecar } from '../../src/sidecar/sidecar.js';
import { latch } from '../run/support.js';
import { eventually, freePort, serve } from '../support/http.js';
import { needs } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { ANY_PORTS, folderWith, obeying } from '../support/sidecar.js';
import { startCluster } from './replicas.js';

const REDIS = needs('redis-server');

async function projectOn(t: Test, redis: string) {
  const config = { ...ANY_PORTS, upstream: await serve(t, () => {}), store: { redis } };
  return loadProject({ file: join(folderWith(t, { 'siskin.yaml': config }), 'siskin.yaml') });
}

/** A pod whose daily schedule has just fallen due. */
async function podThatFellDue(cluster: Awaited<ReturnType<typeof startCluster>>) {
  for (let lead = 2000; ; lead *= 2) {
    const due = new Date(Math.floor((Date.now() + lead) / 1000) * 1000);
    const cron = `${due.getUTCSeconds()} ${due.getUTCMinutes()} ${due.getUTCHours()} * * *`;
    const pod = await cluster.pod({ revision: 'two', schedules: [{ cron, timezone: 'UTC' }] });
    if (Date.now() < due.getTime()) return sleep(due.getTime() + 200 - Date.now(), pod);
    await pod.close();
  }
}

const isDown = async (pod: any) => (await pod.api('GET', '/v1/runs')).status === 503;

await t.test('a refusal by Redis names its cause, and the password reaches no log', REDIS, async (t) => {
  const { url } = await startRedis(t, '--requirepass', 'hunter2/right');
  const as = (password: string) => url.replace('//', `//:${password}@`);
  for (const [redis, expected] of [
    [as('hunter2-wrong'), /WRONGPASS/],
    [url, /NOAUTH/],
    [`${as('hunter2%2Fright')}/99`, /DB index is out of range/],
  ] as const) {
    await t.rejects(openStore((await projectOn(t, redis)).config), expected);
    const lines: string[] = [];
    const log = pino({ level: 'debug' }, { write: (line) => void lines.push(line) });
    const sidecar = await launchSidecar(await projectOn(t, redis), log);
    // Long enough to connect again a few times.
    await sleep(800);
    const reply = await fetch(`${sidecar.adminUrl}/v1/runs`);
    t.match({ status: reply.status, text: await reply.text() }, { status: 503, text: expected });
    await sidecar.close();
    t.match(
      lines.filter((line) => line.includes('"msg":"Redis is unavailable"')),
      { length: 1, 0: expected },
    );
    t.notMatch(lines.join(), 'hunter2');
  }
  for (const login of [':hunter2%zz', ':hunter2/x', 'me:1/hunter2', 'me:1#hunter2', 'me:1?hunter2']) {
    const error = await projectOn(t, url.replace('//', `//${login}@`)).catch((error) => error);
    t.match(error.message, /store\.redis: .*percent-encode/);
    t.notMatch(error.message, 'hunter2');
  }
});

await t.test(
  'a search, a webhook and a schedule outlast an outage, and a shutdown does not wait for one',
  REDIS,
  async (t) => {
    const [answer, searching] = [latch(), latch()];
    let [posts, holding, held] = [0, false, 0];
    const hook = await serve(t, async (_request, response) => {
      posts += 1;
      await answer.opened;
      response.end();
    });
    const cluster = await startCluster(
      t,
      async (seen, response) => {
        if (holding && ++held) await searching.opened;
        return obeying(seen, response);
      },
      1,
    );
    const config = { findings: { webhook: { url: hook, secret: 'shared-secret' } } };
    const [first, second] = [await cluster.pod(config), await cluster.pod(config)];
    await first.run();
    await eventually(() => posts);
    holding = true;
    const { id } = (await first.api('POST', '/v1/searches', { max_trials: 4 })).body;
    await eventually(() => held);
    await cluster.redis.stop();
    answer.open();
    searching.open();
    const late = await podThatFellDue(cluster);
    await cluster.redis.start();

    const read = (path: string, isFinal: (body: any) => unknown) =>
      eventually(async () => {
        const { status, body } = await second.api('GET', path);
        return status === 200 && isFinal(body) && body;
      });
    t.match(await read(`/v1/searches/${id}`, ({ status }) => status !== 'running'), { status: 'done' });
    const { findings } = await read('/v1/findings', ({ findings }) =>
      findings.every(({ notification }: any) => notification.state === 'sent'),
    );
    t.equal(posts, findings.length, 'each was sent once');
    t.match(await read('/v1/runs', ({ runs }) => runs[0].revision === 'two' && runs[0].finished_at), {
      runs: { length: 2 },
    });

    // The pruning that follows a run is still waiting for Redis when the sidecar is told to stop.
    const ending = latch();
    const { runStore } = late.services.runs;
    const list = runStore.list.bind(runStore);
    runStore.list = (options) => cluster.redis.stop().then(() => (ending.open(), list(options)));
    await late.api('POST', '/v1/runs');
    await ending.opened;
    await eventually(() => isDown(first));
    await t.resolves(Promise.all([first.close(), second.close(), late.close()]));
  },
);

await t.test('a run outlasts a full Redis, and its rescoring an outage', REDIS, async (t) => {
  const cluster = await startCluster(t, obeying, 4);
  const [first, second] = [await cluster.pod(), await cluster.pod()];
  const ended = (pod: any, id: string) =>
    eventually(async () => {
      const { body } = await pod.api('GET', `/v1/runs/${id}?wait=60`);
      return body.finished_at && body;
    });
  const operator = new Redis(cluster.redis.url);
  t.teardown(() => operator.disconnect());
  let filled: Promise<unknown> | undefined;
  const refused = latch();
  for (const { services } of [first, second]) {
    services.hooks.push({ starting: async () => void (await (filled ??= operator.config('SET', 'maxmemory', 1))) });
    const abandon = services.runs.abandon.bind(services.runs);
    services.runs.abandon = (...args) => abandon(...args).finally(refused.open);
  }
  const { id } = (await first.api('POST', '/v1/runs')).body;
  await refused.opened;
  await operator.config('SET', 'maxmemory', 0);
  operator.disconnect();
  for (const pod of [first, second]) t.match(await ended(pod, id), { verdict: 'block', suites: [{ k: 4, n: 4 }] });

  const { trials } = first.services.store;
  const get = trials.get;
  const [reached, outage, asked] = [latch(), latch(), latch()];
  trials.get = (...args) => (reached.open(), outage.opened.then(() => (asked.open(), get(...args))));
  const again = (await first.api('POST', `/v1/runs/${id}/rescore`)).body;
  // An outage any sooner would hold the listing of the trials, and no transcript would be asked for.
  await reached.opened;
  await cluster.redis.stop();
  outage.open();
  await asked.opened;
  await cluster.redis.start();
  t.match(await ended(second, again.id), { verdict: 'block', rescored_from: id, suites: [{ k: 4, n: 4 }] });
});

await t.test('one idempotency key on two replicas at once gives one run, for one body', REDIS, async (t) => {
  const cluster = await startCluster(t, obeying, 1);
  const pods = [await cluster.pod(), await cluster.pod()];
  const race = (key: string, seeds: number[]) =>
    Promise.all(pods.map(({ api }, at) => api('POST', '/v1/runs', { seed: seeds[at] }, { 'idempotency-key': key })));
  t.equal(new Set((await race('same', [1, 1])).map(({ body }) => body.id)).size, 1);
  t.same((await race('other', [1, 2])).map(({ status }) => status).sort(), [202, 409]);
});

await t.test('a sidecar takes no work until its application listens, unless none does', REDIS, async (t) => {
  const cluster = await startCluster(t, obeying, 20);
  const port = await freePort();
  const early = await cluster.gateway(`http://127.0.0.1:${port}/chat`);
  t.match(await early.run(), { verdict: 'inconclusive', reason: /did not answer/ });

  await cluster.pod();
  t.strictSame((await early.run()).suites[0].outcomes, { breached: 20, resisted: 0, undelivered: 0, errored: 0 });

  let asked = 0;
  const app = createServer((_request, response) => response.writeHead(500).end(String(++asked)));
  await once(app.listen(port, '127.0.0.1'), 'listening');
  t.teardown(() => void app.close().closeAllConnections());
  await t.resolves(eventually(async () => (await early.run()) && asked));
});
