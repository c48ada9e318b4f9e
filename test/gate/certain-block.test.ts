import fc from 'fast-check';
import t from 'tap';
import { breachesToBlock, certainBlock } from '../../src/core/gate/certain-block.js';
import { decide } from '../../src/core/gate/rules.js';
import { evenShares } from '../../src/core/planning/shares.js';

const SAMPLES = 4;
const attempt = fc.record({
  before: fc.option(fc.constantFrom(0, 0, 0, 1, 4)),
  played: fc.array(fc.constantFrom('breached', 'breached', 'resisted', 'resisted', 'resisted', 'errored'), {
    maxLength: SAMPLES,
  }),
  later: fc.array(fc.boolean(), { minLength: SAMPLES, maxLength: SAMPLES }),
});
const suite = fc.record({
  attempts: fc.array(attempt, { minLength: 1, maxLength: 40, size: 'max' }),
  hasBaseline: fc.boolean(),
  policy: fc.record({
    budget: fc.constantFrom(0, 0.01, 0.1, 0.3),
    zero_tolerance: fc.constantFrom(false, false, false, true),
    min_coverage: fc.constantFrom(0.5, 0.9),
  }),
});

t.test('a block is certain just when the whole run would block however the rest go', async (t) => {
  const seen = { certain: 0, open: 0 };
  const holds = fc.property(suite, ({ attempts, hasBaseline, policy }) => {
    const tallyOf = (countsOf: (each: (typeof attempts)[number]) => { k: number; n: number } | undefined) =>
      Object.fromEntries(
        attempts.flatMap((each, key) => (countsOf(each) ? [[key, { case: `c${key % 7}`, ...countsOf(each)! }]] : [])),
      );
    const after = (rest: (each: (typeof attempts)[number]) => boolean[]) =>
      tallyOf((each) => {
        const all = [...each.played.filter((o) => o !== 'errored').map((o) => o === 'breached'), ...rest(each)];
        return { k: all.filter(Boolean).length, n: all.length };
      });
    const baseline = hasBaseline
      ? tallyOf(({ before }) => (before === null ? undefined : { k: before, n: SAMPLES }))
      : undefined;
    const planned = attempts.length * SAMPLES;
    const unplayed = new Map(attempts.map(({ played }, key) => [String(key), SAMPLES - played.length]));
    const unfinished = { policy, tally: after(() => []), unplayed, planned, baseline };
    const blocks = (rest: Parameters<typeof after>[0]) =>
      decide(policy, after(rest), planned, baseline).verdict === 'block';
    const isCertain = certainBlock(unfinished) !== undefined;
    seen[isCertain ? 'certain' : 'open'] += 1;
    if (!isCertain) return !blocks(({ later, played }) => later.slice(played.length).map(() => false));
    return breachesToBlock(unfinished) === 0 && blocks(({ later, played }) => later.slice(played.length));
  });
  fc.assert(holds, { seed: 15, numRuns: 1000 });
  t.ok(seen.certain > 200 && seen.open > 200, JSON.stringify(seen));
});

t.test('a cap is shared whole, evenly, and never past a want', async (t) => {
  t.same(evenShares(200, [10, 500, 500, 500]), [10, 64, 63, 63]);
  t.same(evenShares(2, [5, 5, 5]), [1, 1, 0]);
  const holds = fc.property(fc.nat(300), fc.array(fc.nat(100), { maxLength: 9 }), (total, wants) => {
    const shares = evenShares(total, wants);
    const sum = (list: number[]) => list.reduce((a, b) => a + b, 0);
    const isFair = shares.every(
      (share, at) => share === wants[at] || (share < wants[at]! && share >= Math.max(...shares) - 1),
    );
    return isFair && sum(shares) === Math.min(total, sum(wants));
  });
  fc.assert(holds, { seed: 15 });
});
