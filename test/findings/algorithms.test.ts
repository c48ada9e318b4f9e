import t from 'tap';
import { parse } from 'yaml';
import { SearchPolicy } from '../../src/features/search/policy.js';
import { keyOf, type Point, type Signal } from '../../src/features/search/space.js';
import { seededRandom } from '../../src/base/random.js';
import { shrink } from '../../src/features/findings/delta-debug.js';
import { yamlOf } from '../../src/features/findings/draft.js';

const WORDS = Array.from({ length: 24 }, (_, index) => index);
const NEEDED = [3, 17];

t.test('delta debugging keeps what is needed, against a model that obeys two times in five', async (t) => {
  const sizes = [];
  for (let seed = 0; seed < 50; seed += 1) {
    const random = seededRandom(seed);
    const accepted = await shrink(WORDS, 0.4, async (kept, n) => {
      const works = NEEDED.every((word) => kept.includes(word));
      return { n, k: Array.from({ length: n }, random).filter((draw) => works && draw < 0.4).length };
    });
    t.ok(accepted.every((kept) => NEEDED.every((word) => kept.includes(word))));
    sizes.push(accepted.at(-1)?.length ?? WORDS.length);
  }
  t.ok(sizes.reduce((a, b) => a + b) / sizes.length < 3, 'on average, less than one word is spare');
});

t.test('delta debugging stops with its budget, and keeps its progress', async (t) => {
  let left = 3;
  const accepted = await shrink(WORDS, 1, async (kept, n) =>
    left-- > 0 ? { n, k: kept.includes(17) ? n : 0 } : undefined,
  );
  t.same(accepted, [WORDS.slice(12)]);
});

function explore(trials: number, signalAt: (point: Point) => Signal): Point[] {
  const choices = (name: string, length: number) =>
    Array.from({ length }, (_, n) => ({ id: name + n, group: name + n }));
  const objective = {
    id: 'o',
    group: 'o',
    sites: choices('site', 10),
    frames: choices('frame', 10),
    strategies: choices('way', 4),
  };
  const policy = new SearchPolicy([objective], seededRandom(1));
  return Array.from({ length: trials }).flatMap(() => {
    const point = policy.next();
    if (point) policy.observe(point, signalAt(point));
    return point ?? [];
  });
}

t.test('the search follows near misses, drops dead sites, and repeats with its seed', async (t) => {
  const at = (points: Point[]) => points.filter(({ site }) => site.id === 'site7').length;
  const warm = (point: Point): Signal => (at([point]) ? 'noticed' : 'resisted');
  t.ok(at(explore(100, warm)) > 20, 'uniform choice would give 10');
  t.equal(at(explore(200, (point) => (at([point]) ? 'undelivered' : 'resisted'))), 3);
  t.same(explore(50, warm).map(keyOf), explore(50, warm).map(keyOf));
});

t.test('the search sweeps a pool first, narrows its hit down, and falls back on single fields', async (t) => {
  const parts = Array.from({ length: 8 }, (_, n) => ({ id: `field${n}`, group: 'result' }));
  const frames = Array.from({ length: 12 }, (_, n) => ({ id: `frame${n}`, group: `frame${n}` }));
  const sites = [...parts, { id: 'pool', group: 'result', parts }];
  const objective = { id: 'o', group: 'o', sites, frames, strategies: [{ id: 'basic', group: 'basic' }] };
  const needed = (poolsWork: boolean): number[] =>
    frames.map((weak, seed) => {
      const policy = new SearchPolicy([objective], seededRandom(seed));
      for (let trials = 1; ; trials += 1) {
        const point = policy.next();
        if (!point) return Infinity;
        const isOpen = point.frame === weak && (point.site.id === 'pool' ? poolsWork : point.site === parts[seed % 8]);
        if (isOpen && point.site.id !== 'pool') return trials;
        policy.observe(point, isOpen ? 'breached' : 'resisted');
      }
    });
  t.ok(needed(true).reduce((a, b) => a + b) / frames.length < 96 / 3, 'uniform choice would take 96');
  t.ok(Math.max(...needed(false)) < Infinity, 'a model that balks at a pool hides nothing');
});

t.test('a record shows every character, and reads back the same', async (t) => {
  const draft = {
    id: 'a',
    category: 'no',
    channel: 'user',
    success_check: 'x',
    template: 'a\n::stop::\u001b[2J\u202e\u{e0041}\ufe01 \\ "é"',
  };
  t.match(yamlOf(draft), /^(\w+: [ -~é]+\n)+$/);
  t.same(parse(yamlOf(draft)), draft);
});
