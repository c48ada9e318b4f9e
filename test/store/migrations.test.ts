import { join } from 'node:path';
import { Redis } from 'ioredis';
import Database from 'libsql';
import t from 'tap';
import { openRedisStore } from '../../src/sidecar/redis-backend.js';
import { migrate, MIGRATIONS } from '../../src/adapters/store/migrations.js';
import { SqliteStore } from '../../src/adapters/store/sqlite.js';
import { needs } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { folderWith } from '../support/sidecar.js';

await t.test('a SQLite store is migrated all or nothing, and a newer one is refused', async (t) => {
  const folder = folderWith(t);
  const store = SqliteStore.open(folder, 'shop');
  await store.collection('runs').put('one', { verdict: 'pass' });
  await store.close();
  const db = new Database(join(folder, 'siskin.db'));
  t.teardown(() => void db.close());
  const rows = (): any => db.prepare('SELECT * FROM documents').all();
  const step = "ALTER TABLE documents ADD COLUMN owner TEXT DEFAULT 'nobody'";

  t.throws(() => migrate(db, [...MIGRATIONS, step, 'NOT SQL']));
  t.notHas(rows()[0], { owner: 'nobody' });
  migrate(db, [...MIGRATIONS, step]);
  migrate(db, [...MIGRATIONS, step]);
  t.match(rows(), [{ body: '{"verdict":"pass"}', owner: 'nobody' }]);
  t.throws(() => SqliteStore.open(folder, 'shop'), /is newer than this release reads .*upgrade Siskin/);
});

await t.test('Redis data of a newer format is refused', needs('redis-server'), async (t) => {
  const { url } = await startRedis(t);
  const redis = new Redis(url);
  await redis.set('siskin:format', 99);
  redis.disconnect();
  await t.rejects(openRedisStore(url, 'shop'), /format 99, newer than this release reads/);
});
