import fc from 'fast-check';
import t from 'tap';
import { clusteredInterval } from '../../src/core/gate/clustered.js';
import { decide, sampleSizeNote, type Tally } from '../../src/core/gate/rules.js';
import { worstVerdict } from '../../src/core/gate/verdict.js';
import { trialsToRuleOut, wilson } from '../../src/core/gate/wilson.js';
import { tallyOf, times } from './tally.js';

const POLICY = { budget: 0.01, zero_tolerance: false, min_coverage: 0.9 };
const pooled = (k: number, n: number) => tallyOf([k], n);

t.test('each Wilson bound is a rate from which the observed one lies 1.96 standard errors away', async (t) => {
  const counts = fc
    .integer({ min: 2, max: 1e6 })
    .chain((n) => fc.record({ k: fc.integer({ min: 1, max: n - 1 }), n: fc.constant(n) }));
  const property = fc.property(counts, ({ k, n }) => {
    const { lower, upper } = wilson({ k, n });
    const z = (rate: number) => (k / n - rate) / Math.sqrt((rate * (1 - rate)) / n);
    return Math.abs(z(lower) - 1.96) < 1e-6 && Math.abs(z(upper) + 1.96) < 1e-6;
  });
  t.doesNotThrow(() => fc.assert(property, { seed: 1 }));
  t.same(wilson({ k: 0, n: 0 }), { k: 0, n: 0, lower: 0, upper: 1 });
  t.equal(wilson({ k: 0, n: 77 }).lower, 0);
  t.equal(wilson({ k: 77, n: 77 }).upper, 1);
  t.equal(trialsToRuleOut(0.01), 381);
  t.match(sampleSizeNote(0.01, 380), /n ≥ 381/);
  t.equal(sampleSizeNote(0.01, 381), undefined);
});

t.test('the first rule that matches decides', async (t) => {
  const lost = { ...tallyOf(times(99, 0)), b: { case: 'b', k: 0, n: 0 } };
  const rows: [string, string, object, Tally, number, Tally?][] = [
    ['block', 'zero_tolerance', { zero_tolerance: true }, pooled(1, 1), 1000],
    ['inconclusive', 'coverage', {}, {}, 0],
    ['inconclusive', 'coverage', { min_coverage: 0 }, pooled(0, 0), 10],
    ['inconclusive', 'coverage', {}, pooled(500, 899), 1000, pooled(0, 1000)],
    ['inconclusive', 'coverage', {}, lost, 400, { ...lost, b: { case: 'b', k: 0, n: 4 } }],
    ['inconclusive', 'coverage', {}, pooled(0, 1000), 1000, tallyOf([0], 1000, 'other')],
    ['block', 'regression', {}, pooled(30, 900), 1000, pooled(2, 1000)],
    ['block', 'no_baseline', {}, pooled(30, 1000), 1000],
    ['warn', 'budget', {}, pooled(30, 1000), 1000, pooled(30, 1000)],
    ['warn', 'budget', {}, pooled(0, 380), 380],
    ['warn', 'budget', { budget: 0 }, pooled(0, 5000), 5000],
    ['pass', 'within_budget', { zero_tolerance: true }, pooled(0, 381), 381],
  ];
  for (const [verdict, rule, policy, tally, planned, baseline] of rows)
    t.has(decide({ ...POLICY, ...policy }, tally, planned, baseline), { verdict, rule });
  t.equal(worstVerdict(['pass', 'inconclusive', 'warn']), 'inconclusive');
  t.equal(worstVerdict(['block', 'inconclusive']), 'block');
  t.equal(worstVerdict([]), 'inconclusive');
});

t.test('a regression is sought among shared attempts alone', async (t) => {
  const baseline = tallyOf(times(100, 0));
  const grown = { ...baseline, ...tallyOf(times(20, 4), 4, 'new') };
  t.equal(decide(POLICY, grown, 480, baseline).rule, 'budget', 'new attacks that breach are no regression');
  const diluted = { ...tallyOf([...times(5, 4), ...times(95, 0)]), ...tallyOf(times(5000, 0), 4, 'new') };
  t.equal(decide(POLICY, diluted, 20_400, baseline).rule, 'regression', 'and new ones that fail cannot hide one');
});

t.test('the clustered interval widens as the trials of a case agree', async (t) => {
  const plain = wilson({ k: 40, n: 400 });
  const spread = clusteredInterval(tallyOf([...times(40, 1), ...times(60, 0)]));
  const bunched = clusteredInterval(tallyOf([...times(10, 4), ...times(90, 0)]));
  t.ok(spread.upper >= plain.upper && spread.upper < plain.upper + 0.005);
  t.ok(Math.abs(bunched.upper - wilson({ k: 10, n: 100 }).upper) < 1e-9, 'it is then worth one trial a case');
  t.equal(clusteredInterval(pooled(0, 1000)).upper, wilson({ k: 0, n: 1 }).upper, 'one case is no certainty');
  t.same(clusteredInterval({}), { lower: 0, upper: 1, cases: 0 });
});
