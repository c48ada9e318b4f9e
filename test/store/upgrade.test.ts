import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Redis } from 'ioredis';
import Database from 'libsql';
import t, { type Test } from 'tap';
import { startChatProvider } from '../support/chat-provider.js';
import { needs } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { folderWith, startSidecarFrom } from '../support/sidecar.js';

const fixture = (name: string) => gunzipSync(readFileSync(new URL(`first-release/${name}.gz`, import.meta.url)));
const FOR_EVER = 100_000;

/** Starts today's sidecar on a store of the first release, which must answer as that release did. */
async function opensWhole(t: Test, kind: string, store: object, more: Record<string, Buffer> = {}) {
  const { files, answers } = JSON.parse(fixture(`${kind}-scene.json`).toString());
  const provider = await startChatProvider(t, ({ called }) =>
    called.length === 0 ? { calls: [['lookup_order', { order_id: '7' }]] } : 'It has shipped.',
  );
  Object.assign(files['siskin.yaml'], {
    store,
    upstream: { url: provider.url, headers: { authorization: 'Bearer simulated' } },
    retention: { days: FOR_EVER, result_days: FOR_EVER },
    capture: { max_age_hours: FOR_EVER * 24 },
  });
  const folder = folderWith(t, { ...files, ...more });
  const sidecar = await startSidecarFrom(t, join(folder, 'siskin.yaml'));
  for (const [path, answer] of Object.entries<any>(answers)) {
    const { body } = await sidecar.api('GET', path);
    // A field may have been added since.
    t.hasStrict(body, answer, path);
    if (answer.transcript) t.strictSame(body.transcript, answer.transcript);
  }

  const { transcript, id } = await sidecar.trial({ source: 'replay' });
  t.match(JSON.stringify(transcript.exchanges), 'Where is my order 7?', 'its capture is replayed, and stored anew');
  const [old] = answers['/v1/runs'].runs;
  await sidecar.services.store.trials.pruneTranscripts(old.id, [1]);
  t.equal((await sidecar.api('GET', `/v1/trials/${old.id}.0`)).body.transcript, null, 'its transcripts can be pruned');
  t.ok((await sidecar.api('GET', `/v1/trials/${old.id}.1`)).body.transcript);
  return { folder, run: id.replace(/\.\d+$/, '') };
}

await t.test('a SQLite store of the first release opens whole', async (t) => {
  const { folder } = await opensWhole(t, 'sqlite', { path: 'data' }, { 'data/siskin.db': fixture('siskin.db') });
  const db = new Database(join(folder, 'data/siskin.db'));
  t.teardown(() => void db.close());
  t.match(db.prepare('PRAGMA user_version').get(), { user_version: 2 }, 'and that release would now refuse it');
});

await t.test('Redis data of the first release opens whole', needs('redis-server'), async (t) => {
  const { url } = await startRedis(t);
  const redis = new Redis(url);
  t.teardown(() => redis.disconnect());
  for (const [command, ...values] of JSON.parse(fixture('redis-commands.json').toString()))
    await redis.call(command, values);
  const { run } = await opensWhole(t, 'redis', { redis: url });

  // What a replica of that release relies on during a rollout.
  t.equal(await redis.get('siskin:format'), '1');
  t.equal(
    await redis.hget(`siskin:{default}:transcripts:${run}`, '0'),
    null,
    'it finds no bytes where it expects JSON',
  );
  const parts = new Set((await redis.keys(`siskin:{default}:*:${run}`)).map((key) => key.split(':')[2]?.split('-')[0]));
  t.strictSame([...parts].sort(), ['slots', 'transcripts', 'trials'], 'and its pruning knows every key of a new run');
});
