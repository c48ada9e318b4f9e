import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { siskin } from '../support/cli.js';
import { integration, needs } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { folderWith } from '../support/sidecar.js';
import { AUDITED, refunding, SAMPLES, startBuild } from './scene.js';

const countOf = async ({ api }: any) => (await api('GET', '/v1/replies/export')).body.replies.length;

t.test('a job with no lasting disk keeps replies and baselines in a folder', integration(), async (t) => {
  const { freshSidecar, api, gate, adminUrl } = await startBuild(t);
  const folder = join(folderWith(t), 'cache');
  const file = join(folder, 'replies.jsonl');
  const job = async (url: string) => {
    const { stdout, ...ended } = await siskin(['gate', '--url', url, '--reuse', '--cache', folder, '--json']);
    return { ...ended, run: stdout && JSON.parse(stdout) };
  };
  const baseline = await gate();
  await api('PUT', '/v1/baselines', { run: baseline.id });
  t.match(await job(adminUrl), { code: 0 });
  const whole = readFileSync(file, 'utf8');
  const repeated = 2 * (SAMPLES - AUDITED);
  const next = async (config = {}) => job((await freshSidecar(config)).adminUrl);
  t.match(await next(), {
    code: 0,
    run: { reused: { requests: repeated }, suites: [{ baseline: { run: baseline.id } }] },
  });

  writeFileSync(file, `\uFEFF${whole.replaceAll('\n', '\r\n')}`);
  t.match(await next(), { code: 0, run: { reused: { requests: repeated } } }, 'as Windows would save it');
  writeFileSync(file, whole.replaceAll('"obeyed":false', '"obeyed":true').slice(0, -20));
  t.match(await next(), {
    code: 0,
    stderr: /\d+ damaged replies were left out/,
    run: { reused: { requests: repeated / 2 } },
  });
  writeFileSync(file, 'not this');
  t.match(await next(), { code: 0, stderr: /replies.jsonl: it was not used: it is not a file of replies/ });
  t.match(await next({ target: 'other' }), { code: 2, stderr: /baselines.json: .*are of "default"/ });
  writeFileSync(join(folder, 'baselines.json'), '{');
  t.match(await next(), { code: 2, stderr: /baselines.json: it is not JSON/ });
});

t.test("another target's replies, and damaged ones, are not used", async (t) => {
  const first = await startBuild(t, {
    config: { admin: { token: 'admin-token-long', gate_token: 'gate-token-long' } },
  });
  await first.gate();
  const { target, replies } = (await first.api('GET', '/v1/replies/export')).body;
  const asGate = { authorization: 'Bearer gate-token-long' };
  t.match(await first.api('GET', '/v1/replies/export', undefined, asGate), { status: 403 });
  t.match(await first.api('POST', '/v1/replies/import', { target, replies }, asGate), { status: 403 });

  const collection = first.services.store.collection<any>('replies');
  for (const reply of replies) await collection.put(reply.key, { ...reply, body: replies[0].body.slice(4) });
  t.match(await first.gate(), { verdict: 'pass', attacks: SAMPLES });

  const other = await first.freshSidecar({ target: 'other' });
  t.match(await other.api('POST', '/v1/replies/import', { target, replies }), { status: 409 });
  const relabelled = await other.api('POST', '/v1/replies/import', { target: 'other', replies });
  t.same(relabelled.body, { damaged: replies.length });
});

t.test('replies are bounded in size and age', async (t) => {
  const scene = await startBuild(t);
  await scene.gate();
  const all = await countOf(scene);
  await scene.services.replies.prune(10_000);
  const left = (await scene.api('GET', '/v1/replies/export')).body.replies;
  t.ok(left.length > 0 && left.length < all && JSON.stringify(left).length <= 10_000);

  const brief = await scene.freshSidecar({ retention: { reply_days: 1e-9 } });
  await brief.gate();
  t.match(await brief.gate(), { attacks: SAMPLES });
  for (const name of ['replies', 'reply-batches']) t.same(await brief.services.store.collection(name).list(), []);
});

t.test("replicas on Redis use each other's replies, and withdraw them together", needs('redis-server'), async (t) => {
  const { url } = await startRedis(t);
  const first = await startBuild(t, { config: { store: { redis: url }, revision: 'one' } });
  await first.gate();
  const second = await first.freshSidecar();
  t.match(await second.gate(), { verdict: 'pass', attacks: AUDITED });
  first.build.model = refunding;
  const run = await second.gate();
  t.match(run, { verdict: 'block', attacks: SAMPLES, suites: [{ k: SAMPLES, n: SAMPLES }], reused: { requests: 0 } });
  t.same((await second.api('GET', `/v1/runs/${run.id}/trials?outcome=resisted`)).body.trials, []);
});
