import { Redis } from 'ioredis';
import t from 'tap';
import { openRedisStore } from '../../src/sidecar/redis-backend.js';
import { migrationFrom, MIGRATIONS } from '../../src/adapters/store/migrations.js';
import { SqliteFile } from '../../src/adapters/store/sqlite-file.js';
import { SqliteStore } from '../../src/adapters/store/sqlite.js';
import { needs } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { folderWith } from '../support/sidecar.js';

await t.test('a SQLite store is migrated all or nothing, and once, and a newer one is refused', async (t) => {
  const folder = folderWith(t);
  const open = () => new SqliteStore(new SqliteFile(folder, { sole: false }), 'shop');
  const store = open();
  await store.collection('runs').put('one', { verdict: 'pass' });
  const migrate = (...steps: string[]) =>
    store.file.write('document', migrationFrom(MIGRATIONS.length, [...MIGRATIONS, ...steps]));
  const rows = () => store.file.read(['SELECT * FROM documents']);
  const step = "ALTER TABLE documents ADD COLUMN owner TEXT DEFAULT 'nobody'";

  await t.rejects(migrate(step, 'NOT SQL'));
  t.notHas((await rows())[0], { owner: 'nobody' });
  await migrate(step);
  await migrate(step);
  t.match(await rows(), [{ body: '{"verdict":"pass"}', owner: 'nobody' }]);
  await store.close();

  const older = open();
  await t.rejects(older.collection('runs').get('one'), /is newer than this release reads .*upgrade Siskin/);
  await t.rejects(older.collection('runs').put('one', {}), /upgrade Siskin/);
  await older.close();
});

await t.test('Redis data of a newer format is refused', needs('redis-server'), async (t) => {
  const { url } = await startRedis(t);
  const redis = new Redis(url);
  await redis.set('siskin:format', 99);
  redis.disconnect();
  await t.rejects(openRedisStore(url, 'shop'), /format 99, newer than this release reads/);
});
