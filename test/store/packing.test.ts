import fc from 'fast-check';
import t from 'tap';
import { DICTIONARY } from '../../src/adapters/store/dictionary.js';
import { compressPieces, pack, unpack } from '../../src/adapters/store/packing.js';
import { digest } from '../../src/base/hash.js';
import { longTranscript, words } from '../support/long-transcript.js';

async function stored(transcript: any) {
  const packed = await pack(transcript);
  const pieces = await compressPieces(packed, [...packed.pieces.keys()]);
  const bytes = [...pieces.values()].reduce((sum, { length }) => sum + length, packed.body.length);
  return { bytes, pieces, read: () => unpack(packed.body, async (ids) => ids.map((id) => pieces.get(id))) };
}

t.test('any transcript unpacks to the same JSON', async (t) => {
  const unit = fc.oneof(fc.string({ unit: 'binary', maxLength: 30 }), fc.constantFrom('😀', '\ud83d', '\0"\\\n'));
  const text = fc.tuple(unit, fc.constantFrom(1, 40, 9000), unit).map(([a, times, b]) => a.repeat(times) + b);
  const transcripts = fc.array(text, { minLength: 1, maxLength: 4 }).chain((texts) => {
    const some = fc.array(fc.record({ text: fc.constantFrom(...texts) }), { maxLength: 4 });
    const exchanges = fc.array(fc.record({ messages: some, tools: some, model: unit }), { maxLength: 3 });
    return fc.record({ attack: unit, exchanges });
  });
  const isSame = async (each: object) => JSON.stringify(await (await stored(each)).read()) === JSON.stringify(each);
  await t.resolves(fc.assert(fc.asyncProperty(transcripts, isSame), { seed: 1, numRuns: 40 }));
});

t.test('size is linear in the conversation, also where one message holds all of it', async (t) => {
  const scratchpad = (turns: number) => {
    const all = words('scratchpad', turns * 3000);
    const asked = (turn: number) => ({ messages: [{ text: `${all.slice(0, (turn + 1) * 3000)} Go on.` }], tools: [] });
    return { exchanges: Array.from({ length: turns }, (_, turn) => asked(turn)) };
  };
  for (const make of [scratchpad, (turns: number) => longTranscript(turns, 'one')]) {
    const [short, long] = [await stored(make(10)), await stored(make(40))];
    t.ok(long.bytes < 5 * short.bytes, `${short.bytes} bytes for 10 turns, and ${long.bytes} for 40`);
  }
});

t.test('the dictionary that stored data depends on has not changed', async (t) => {
  t.equal(digest(DICTIONARY.toString()), '22d4f6080ef771bd');
});

t.test('a transcript whose text is partly gone reads as pruned, not as a shorter one', async (t) => {
  const { pieces, read } = await stored(longTranscript(1, 'one'));
  pieces.delete([...pieces.keys()][3] as string);
  t.equal(await read(), null);
});
