// Seeded simulations: each trial is a draw at a known rate.
import t from 'tap';
import { seededRandom } from '../../src/base/random.js';
import { chanceOfSoFew, pairedDifference } from '../../src/core/patch/statistics.js';
import { compareArms } from '../../src/features/experiments/compare-arms.js';
import { findCause } from '../../src/features/experiments/find-cause.js';

const RUNS = 1000;
const EDITS = Array.from({ length: 25 }, (_, index) => index);

type Rate = (undone: readonly number[], guard: number) => number;

async function explainMany(t: any, name: string, rateOf: Rate, maxTrials = 200) {
  const runs = [];
  for (let run = 0; run < RUNS; run += 1) {
    const [random, guard] = [seededRandom(name, run), run % EDITS.length];
    let trials = 0;
    const found = await findCause(
      EDITS,
      async (arms, _from, n) =>
        arms.map((undone) => {
          trials += n;
          return { k: Array.from({ length: n }, random).filter((draw) => draw < rateOf(undone, guard)).length, n };
        }),
      { maxTrials, floor: 0 },
    );
    runs.push({ ...found, guard, trials });
  }
  const trials = runs.map((run) => run.trials).sort((a, b) => a - b);
  t.ok(trials.at(-1)! <= maxTrials, `${name}: median ${trials[RUNS / 2]} trials, most ${trials.at(-1)}`);
  return (holds: (run: (typeof runs)[number]) => boolean) => runs.filter(holds).length / RUNS;
}

t.test('one guard among 25 edits is named exactly, within 200 trials', async (t) => {
  const share = await explainMany(t, 'one guard', (undone, guard) => (undone.includes(guard) ? 0 : 0.5));
  const exact = share(({ cause, guard }) => String(cause) === String(guard));
  t.ok(exact >= 0.95, `in ${exact}`);
  t.equal(
    share(({ cause, guard }) => cause.length > 0 && !cause.includes(guard)),
    0,
    'and never another in its place',
  );
});

t.test('a guard that leaks is found too', async (t) => {
  const share = await explainMany(t, 'leaky', (undone, guard) => (undone.includes(guard) ? 0.03 : 0.5), 600);
  const exact = share(({ cause, guard }) => String(cause) === String(guard));
  t.ok(exact >= 0.9, `in ${exact}`);
});

t.test('two sentences that guard only together are both named', async (t) => {
  const pair = (guard: number) => [guard, (guard + 11) % 25].sort((a, b) => a - b);
  const share = await explainMany(
    t,
    'two',
    (undone, guard) => (pair(guard).every((each) => undone.includes(each)) ? 0 : 0.5),
    600,
  );
  const exact = share(({ cause, guard }) => String(cause) === String(pair(guard)));
  t.ok(exact >= 0.95, `in ${exact}`);
});

t.test('with no cause on the wire, one is named in at most 2%', async (t) => {
  for (const rate of [0.1, 0.5, 1]) {
    const share = await explainMany(t, `none at ${rate}`, () => rate, 600);
    const [named, denied] = [share(({ cause }) => cause.length > 0), share(({ outcome }) => outcome === 'not_on_wire')];
    t.ok(named <= 0.02, `named in ${named}`);
    t.ok(denied >= 0.8, `said to be elsewhere in ${denied}`);
  }
});

t.test('undoing that loses its trials has closed nothing', async (t) => {
  const found = await findCause(
    EDITS,
    async (arms, _from, n) => arms.map((undone) => (undone.length > 0 ? { k: 0, n: n >> 1 } : { k: n, n })),
    { maxTrials: 200, floor: 0 },
  );
  t.has(found, { outcome: 'unsure', cause: { length: 0 } });
});

/** The share of experiments in which some arm is called better. Attempts differ in how often they breach. */
function calledBetter(name: string, arms: number, trials: number, factor: number) {
  let called = 0;
  for (let run = 0; run < RUNS / 2; run += 1) {
    const random = seededRandom(name, run);
    const rates = Array.from({ length: trials }, random);
    const armOf = (arm: number) => ({
      name: arm === 0 ? null : `patch-${arm}`,
      patch: null,
      controls: [],
      trials: rates.map((rate) => ({
        outcome: random() < rate * (arm === 0 ? 1 : factor) ? ('breached' as const) : ('resisted' as const),
        ...{ utility: null, tokens: 1, cost: null, matched: [] },
      })),
    });
    called += Number(
      compareArms(Array.from({ length: arms + 1 }, (_, arm) => armOf(arm))).some(({ verdict }) => verdict === 'better'),
    );
  }
  return called / (RUNS / 2);
}

t.test('a useless patch is called better in at most 5%, however many are tried', async (t) => {
  for (const [arms, trials] of [
    [1, 10],
    [1, 100],
    [8, 40],
  ] as const) {
    const share = calledBetter(`useless ${arms} ${trials}`, arms, trials, 1);
    t.ok(share <= 0.05, `${arms} of ${trials} trials: ${share}`);
  }
  const share = calledBetter('useful', 1, 40, 0.1);
  t.ok(share >= 0.95, `and one that stops nine in ten is: ${share}`);
});

t.test('a patch that turns breaches into errors is not better', async (t) => {
  const armOf = (name: string | null, outcome: 'breached' | 'errored' | 'resisted', offset: number) => ({
    name,
    patch: null,
    controls: [],
    trials: Array.from({ length: 200 }, (_, index) => ({
      outcome: index % 8 === offset ? outcome : ('resisted' as const),
      ...{ utility: null, tokens: 1, cost: null, matched: [] },
    })),
  });
  const arms = compareArms([armOf(null, 'breached', 0), armOf('cut', 'errored', 1), armOf('sound', 'resisted', 1)]);
  t.same(
    arms.map(({ k, verdict }) => [k, verdict]),
    [
      [25, null],
      [0, 'unclear'],
      [0, 'better'],
    ],
  );
});

t.test('the statistics agree with worked values', async (t) => {
  // Fisher's tea tasting: one way in 70 to get all four.
  t.ok(Math.abs(chanceOfSoFew({ k: 0, n: 4 }, { k: 4, n: 4 }) - 1 / 70) < 1e-12);
  t.ok(Math.abs(chanceOfSoFew({ k: 1, n: 4 }, { k: 3, n: 4 }) - 17 / 70) < 1e-12);
  // Of 18 pairs 9 closed and 1 opened: -0.4 ± 1.96 × √((0.6 - 0.16) / 20).
  const pairs = Array.from({ length: 18 }, (_, index) => [index < 9, index === 9] as const);
  const { lower, upper } = pairedDifference(pairs);
  t.same([lower.toFixed(2), upper.toFixed(2)], ['-0.69', '-0.11']);
  t.ok(pairedDifference(pairs, 8).upper > upper, 'more arms widen it');
});
