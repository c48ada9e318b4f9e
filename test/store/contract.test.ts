import t, { type Test } from 'tap';
import { openRedisStore } from '../../src/sidecar/redis-backend.js';
import { SqliteFile } from '../../src/adapters/store/sqlite-file.js';
import { SqliteStore } from '../../src/adapters/store/sqlite.js';
import { scanTrials, type Store } from '../../src/adapters/store/store.js';
import { longTranscript } from '../support/long-transcript.js';
import { needs } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { folderWith } from '../support/sidecar.js';

type Opener = (target: string) => Promise<Store>;

const trial = (run: string, slot: number, outcome = 'resisted', suite = 'a'): any => ({ run, slot, outcome, suite });
const transcript = (attack: string): any => ({ attack, exchanges: [] });

async function contract(t: Test, opener: Opener) {
  const open = async (target: string) => {
    const opened = await opener(target);
    t.teardown(() => opened.close());
    return opened;
  };
  const [store, twin, other] = [await open('shop'), await open('shop'), await open('bank')];

  await t.test('documents', async (t) => {
    const notes = store.collection('notes');
    const value = { text: 'naïve \u0000 😀 "quoted"', list: [1, null], empty: {} };
    t.equal(await notes.get('a'), undefined);
    await notes.put('a', value);
    t.strictSame(await twin.collection('notes').get('a'), value, 'another connection reads it');
    t.equal(await other.collection('notes').get('a'), undefined, 'another target does not');
    t.equal(await store.collection('else').get('a'), undefined, 'nor another collection');
    t.strictSame(await notes.update('a', () => undefined), value, 'an update may decline');
    await t.rejects(
      notes.update('a', () => {
        throw new Error('no');
      }),
      /no/,
    );
    await notes.delete('a');
    await notes.delete('a');
    t.strictSame(await notes.list(), []);
  });

  await t.test('updates from two connections are all kept', async (t) => {
    const append = (from: Store, n: number) =>
      from.collection<number[]>('lists').update('k', (all = []) => [...all, n]);
    const numbers = [...Array(40).keys()];
    await Promise.all(numbers.map((n) => append(n % 2 ? store : twin, n)));
    t.strictSame(
      (await store.collection<number[]>('lists').get('k'))?.sort((a, b) => a - b),
      numbers,
    );
  });

  await t.test('two updates that make the same change both count', async (t) => {
    const count = (from: Store) => from.collection<number>('counts').update('k', (n = 0) => n + 1);
    await Promise.all([store, twin, store, twin].map(count));
    t.equal(await store.collection('counts').get('k'), 4);
  });

  await t.test('a long document is read, listed and updated as any other', async (t) => {
    const [long, text] = [store.collection<string>('long'), 'naïve '.repeat(60_000)];
    await long.put('a', text);
    await Promise.all([long, twin.collection<string>('long')].map((each) => each.update('a', (held) => `${held}!`)));
    t.ok((await long.list())[0]?.value === `${text}!!`);
  });

  await t.test('listing', async (t) => {
    const items = store.collection('items');
    for (const key of ['b/2', 'a', 'b/é', 'c', 'b/1']) await items.put(key, key);
    const keys = async (options: object) => (await items.list(options)).map(({ key }) => key).join(' ');
    t.equal(await keys({}), 'a b/1 b/2 b/é c');
    t.equal(await keys({ descending: true, limit: 2 }), 'c b/é');
    t.equal(await keys({ prefix: 'b/' }), 'b/1 b/2 b/é');
    t.equal(await keys({ prefix: 'b/', after: 'b/1', limit: 1 }), 'b/2');
    t.equal(await keys({ prefix: 'b/', after: '0' }), 'b/1 b/2 b/é');
    t.equal(await keys({ prefix: 'b/', after: 'z', descending: true }), 'b/é b/2 b/1');
    t.equal(await keys({ after: 'b/2', descending: true }), 'b/1 a');
  });

  await t.test('the first result for a slot stands', async (t) => {
    await store.trials.add(trial('r', 0, 'breached'), transcript('first'));
    t.match(await twin.trials.add(trial('r', 0), transcript('second')), { outcome: 'breached' });
    t.match(await store.trials.get('r', 0), { trial: { outcome: 'breached' }, transcript: { attack: 'first' } });
    t.strictSame(await store.trials.list('r', { outcome: 'resisted', limit: 9 }), []);
    t.equal(await store.trials.get('r', 1), undefined);
    t.equal(await other.trials.get('r', 0), undefined);
  });

  await t.test('a replaced trial is listed under its new outcome alone', async (t) => {
    for (const slot of [0, 1]) await store.trials.add(trial('late', slot), transcript('first'));
    await twin.trials.replace(trial('late', 0, 'breached'), transcript('second'));
    t.match(await store.trials.get('late', 0), { trial: { outcome: 'breached' }, transcript: { attack: 'second' } });
    const listed = async (outcome?: any) =>
      (await store.trials.list('late', { outcome, limit: 9 })).map(({ slot }) => slot);
    t.strictSame([await listed(), await listed('breached'), await listed('resisted')], [[0, 1], [0], [1]]);
    t.match(await store.trials.add(trial('late', 0), transcript('third')), { outcome: 'breached' });
  });

  await t.test('a transcript comes back as it went in, and shares its long text until the run is pruned', async (t) => {
    const [first, second] = [longTranscript(6, 'one'), longTranscript(6, 'two')];
    await Promise.all([store.trials.add(trial('long', 0), first), twin.trials.add(trial('long', 1), second)]);
    await store.trials.add(trial('kept', 0), first);
    t.equal(JSON.stringify((await twin.trials.get('long', 0))?.transcript), JSON.stringify(first));
    await store.trials.pruneTranscripts('long', [1]);
    t.strictSame((await store.trials.get('long', 1))?.transcript, second);
    await store.trials.pruneTranscripts('long', []);
    t.equal((await store.trials.get('long', 1))?.transcript, null);
    t.strictSame((await store.trials.get('kept', 0))?.transcript, first);
    await store.trials.replace(trial('long', 1), second);
    t.strictSame((await store.trials.get('long', 1))?.transcript, second, 'pruned text is stored again');
  });

  await t.test('50 turns with 100 tools take under 400 KB, and the tools are stored once', async (t) => {
    await store.collection('runs').put('sized', {});
    const growth = async (slot: number, transcript: any) => {
      const before = await store.size();
      await store.trials.add(trial('sized', slot), transcript);
      return (await store.size()).bytes - before.bytes;
    };
    const long = longTranscript(50, 'one');
    t.ok(JSON.stringify(long).length > 9e6);
    const [first, second] = [await growth(0, long), await growth(1, longTranscript(1, 'two'))];
    t.ok(first > 50_000 && first < 400_000, `the first takes ${first} bytes`);
    t.ok(second < 20_000, `a short one with the same tools takes ${second}`);
  });

  await t.test('trials page in slot order, and pruning keeps their records', async (t) => {
    const slots = [...Array(1100).keys()];
    const made = slots.map((slot) => trial('big', slot, slot % 100 ? 'resisted' : 'breached', slot < 1050 ? 'a' : 'b'));
    await Promise.all(made.toReversed().map((each) => store.trials.add(each, transcript('x'))));
    const listed = async (query: any) => (await store.trials.list('big', query)).map(({ slot }) => slot);
    t.strictSame(await listed({ after: 8, limit: 3 }), [9, 10, 11]);
    t.strictSame(await listed({ outcome: 'breached', after: 800, limit: 9 }), [900, 1000]);
    t.strictSame(await listed({ suite: 'b', limit: 2 }), [1050, 1051]);
    await store.trials.pruneTranscripts('big', [100]);
    t.same((await store.trials.get('big', 100))?.transcript, transcript('x'));
    t.equal((await store.trials.get('big', 101))?.transcript, null);
    t.ok((await store.trials.get('r', 0))?.transcript, 'other runs keep theirs');
    const scanned = [];
    for await (const { slot } of scanTrials(store, 'big')) scanned.push(slot);
    t.strictSame(scanned, slots);
  });

  await t.test('dropping a run leaves nothing of it, and all of the others', async (t) => {
    await other.trials.add(trial('big', 100), transcript('theirs'));
    await store.trials.drop('big');
    await store.trials.drop('never');
    t.equal(await twin.trials.get('big', 100), undefined);
    t.strictSame(await twin.trials.list('big', { limit: 9 }), []);
    t.ok((await store.trials.get('r', 0))?.transcript);
    t.ok((await other.trials.get('big', 100))?.transcript);
    await store.trials.add(trial('big', 100), transcript('again'));
    t.same((await store.trials.get('big', 100))?.transcript, transcript('again'));
    t.strictSame(await store.trials.list('big', { outcome: 'breached', limit: 9 }), [], 'no index is left over');
  });
}

await t.test('SQLite', (t) => {
  const folder = folderWith(t);
  return contract(t, async (target) => new SqliteStore(new SqliteFile(folder, { sole: false }), target));
});

await t.test('Redis', needs('redis-server'), async (t) => {
  const { url } = await startRedis(t);
  await contract(t, (target) => openRedisStore(url, target));
});
