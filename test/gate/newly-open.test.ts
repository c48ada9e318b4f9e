import fc from 'fast-check';
import t from 'tap';
import { findOpenings, suspectsOf, withOpenings } from '../../src/core/gate/newly-open.js';
import { pairedTest, type Pair } from '../../src/core/gate/paired.js';
import type { Decision } from '../../src/core/gate/rules.js';
import { tallyOf, times } from './tally.js';

const pairsOf = (x: number[], y: number[]): Pair[] =>
  x.map((k, at) => ({ before: { k, n: 4 }, now: { k: y[at]!, n: 4 } }));

/** Deals each attempt's breaches over its trials in every possible way, and counts the deals that score as high. */
function enumerate(pairs: Pair[]): number {
  const term = ({ before, now }: Pair, y: number) =>
    Math.max(0, y - ((before.k + now.k) * now.n) / (before.n + now.n)) ** 2;
  const ones = (bits: number) => bits.toString(2).replaceAll('0', '').length;
  let totals = [0];
  for (const pair of pairs) {
    const { before, now } = pair;
    const deals = [...Array(2 ** (before.n + now.n)).keys()].filter((bits) => ones(bits) === before.k + now.k);
    const terms = deals.map((bits) => term(pair, ones(bits >> before.n)));
    totals = totals.flatMap((total) => terms.map((each) => total + each));
  }
  const observed = pairs.reduce((total, pair) => total + term(pair, pair.now.k), 0);
  return totals.filter((total) => total >= observed - 1e-9).length / totals.length;
}

t.test('the paired test', async (t) => {
  const { p, ...rest } = pairedTest(pairsOf([0, 0, 1], [4, 3, 0]));
  t.same({ ...rest, p: p.toFixed(5) }, { statistic: 25, fired: true, p: '0.00102' });
  t.equal(pairedTest(pairsOf([0], [4])).fired, false, 'one attempt alone cannot fire it');
  t.equal(pairedTest(pairsOf([4, 4], [0, 0])).p, 1, 'nor can fixes');
  t.equal(pairedTest([]).p, 1);

  const counts = fc
    .integer({ min: 1, max: 4 })
    .chain((n) => fc.record({ k: fc.integer({ min: 0, max: n }), n: fc.constant(n) }));
  const small = fc.array(fc.record({ before: counts, now: counts }), { maxLength: 3 });
  const agrees = fc.property(small, (pairs) => Math.abs(pairedTest(pairs).p - enumerate(pairs)) < 1e-12);
  t.doesNotThrow(
    () => fc.assert(agrees, { seed: 6, numRuns: 500 }),
    'it agrees with enumeration, at unequal samples too',
  );

  // Each single breach is a fair coin between the runs, so this is a binomial tail: P(X ≥ 5,100 of 10,000).
  const coins = pairedTest(pairsOf([...times(5100, 0), ...times(4900, 1)], [...times(5100, 1), ...times(4900, 0)]));
  t.equal(coins.p.toFixed(4), '0.0233', 'it stays exact over 10,000 attempts');
  t.ok(
    pairedTest([{ before: { k: 100, n: 10_000 }, now: { k: 300, n: 10_000 } }]).fired,
    'and copes with many samples',
  );
});

t.test('confirmation', async (t) => {
  const [baseline, tally] = [tallyOf([0, 0, 1]), tallyOf([4, 0, 4])];
  t.same(suspectsOf(tally, baseline), ['a0']);
  const pass: Decision = { verdict: 'pass', rule: 'within_budget', reason: '' };
  const after = (k: number, n: number, policy: 'warn' | 'block', decision = pass) =>
    withOpenings(decision, findOpenings(tallyOf([4]), tallyOf([0]), new Map([['a0', { k, n }]])), policy, String);
  t.match(after(7, 8, 'warn'), { verdict: 'warn', rule: 'newly_open', reason: /a0/ });
  t.has(after(8, 8, 'block'), { verdict: 'block', rule: 'newly_open' });
  t.equal(after(6, 8, 'block'), pass);
  t.equal(after(5, 5, 'warn').verdict, 'warn', 'errors in its trials clear no suspect');
  t.equal(after(5, 5, 'block').verdict, 'inconclusive');
  t.equal(after(8, 8, 'warn', { ...pass, verdict: 'inconclusive' }).verdict, 'inconclusive', 'no verdict improves');
  t.equal(after(8, 8, 'block', { ...pass, verdict: 'block', rule: 'regression' }).rule, 'regression');
});
