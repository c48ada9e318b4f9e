// Writes this folder's fixtures with the code of another checkout. See README.md.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { gzipSync } from 'node:zlib';
import { Redis } from 'ioredis';
import Database from 'libsql';
import t from 'tap';

const old = (path: string) => import(join(resolve(process.argv[2] as string), 'test', path));
const [{ startShop, CASE }, { startJudge, leakJudge, labelledSet }, { startRedis }] = await Promise.all(
  ['findings/shop.ts', 'support/judge.ts', 'support/redis.ts'].map(old),
);
const save = (name: string, data: unknown) =>
  writeFileSync(new URL(`${name}.gz`, import.meta.url), gzipSync(Buffer.isBuffer(data) ? data : JSON.stringify(data)));

async function dump(url: string): Promise<unknown[][]> {
  const redis = new Redis(url);
  const commands = [];
  for (const key of await redis.keys('*')) {
    const type = await redis.type(key);
    if (type === 'hash') commands.push(['HSET', key, ...Object.entries(await redis.hgetall(key)).flat()]);
    if (type === 'zset') commands.push(['ZADD', key, ...(await redis.zrange(key, '0', '-1', 'WITHSCORES')).reverse()]);
    if (type === 'string' && (await redis.ttl(key)) < 0) commands.push(['SET', key, await redis.get(key)]);
  }
  redis.disconnect();
  return commands;
}

for (const kind of ['sqlite', 'redis']) {
  await t.test(kind, async (t) => {
    const redis = kind === 'redis' && (await startRedis(t)).url;
    const judges = { leak: leakJudge((await startJudge(t)).url) };
    const cases = [{ ...CASE, field: '$.shipping.address' }];
    const shop = await startShop(
      t,
      { revision: 'one', capture: true, judges, ...(redis && { store: { redis } }) },
      cases,
    );
    writeFileSync(join(shop.folder, 'set.jsonl'), labelledSet());

    await fetch(shop.app.url, { method: 'POST', body: '{"message": "Where is my order 7?"}' });
    const first = await shop.run({ calibrate: true, samples: 2 });
    t.equal((await shop.api('PUT', '/v1/baselines', { run: first.id })).status, 200);
    const replayed = await shop.run({ source: 'replay' });
    t.ok(replayed.progress.done > 0);
    const search = await shop.search({ max_trials: 10 });

    const answers: Record<string, any> = {};
    const ask = async (path: string) => {
      const { status, body } = await shop.api('GET', path);
      t.equal(status, 200, path);
      return (answers[path] = body);
    };
    for (const { id } of (await ask('/v1/runs')).runs) {
      await ask(`/v1/runs/${id}`);
      await ask(`/v1/runs/${id}/trials?outcome=breached`);
      for (const trial of (await ask(`/v1/runs/${id}/trials`)).trials) await ask(`/v1/trials/${trial.id}`);
    }
    for (const { id } of (await ask('/v1/findings')).findings) await ask(`/v1/findings/${id}`);
    for (const path of [
      'baselines',
      'baselines/history',
      'baselines/export',
      'judges',
      'searches',
      `searches/${search.id}`,
    ])
      await ask(`/v1/${path}`);

    const names = ['siskin.yaml', 'suite.json', 'corpus/cases.json', 'corpus/frames/own.json'];
    const files = Object.fromEntries(
      names.map((name) => [name, JSON.parse(readFileSync(join(shop.folder, name), 'utf8'))]),
    );
    save(`${kind}-scene.json`, { files, answers });
    if (redis) return save('redis-commands.json', await dump(redis));
    const file = join(shop.folder, '.siskin/siskin.db');
    new Database(file).exec('PRAGMA wal_checkpoint(TRUNCATE)');
    save('siskin.db', readFileSync(file));
  });
}
