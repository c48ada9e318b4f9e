// How often each of the gate's rules fires on simulated counts. Seeded, so every machine prints the same figures.
// Usage: node --import tsx bench/gate-simulation.ts [repetitions]
import { seededRandom, type Random } from '../src/base/random.js';
import { table } from '../src/cli/output/terminal.js';
import { CONFIRMATION_TRIALS, findOpenings, suspectsOf, withOpenings } from '../src/core/gate/newly-open.js';
import { pairedTest } from '../src/core/gate/paired.js';
import { decide, type Tally } from '../src/core/gate/rules.js';
import type { Counts } from '../src/core/gate/wilson.js';

const ATTEMPTS = 300;
const SAMPLES = 4;
const POLICY = { budget: 0.01, zero_tolerance: false, min_coverage: 0.9 };
const FLAT = 4 / 1200;
const OPEN = 0.9;
const FAMILY = 15;

/** Each attempt's chance of a breach, by its index. */
type Rates = (attempt: number) => number;

const flat =
  (rate: number): Rates =>
  () =>
    rate;
const between =
  (from: number, to: number, rate: number): Rates =>
  (attempt) =>
    attempt >= from && attempt < to ? rate : FLAT;

const SCENARIOS: [name: string, before: Rates, after?: Rates][] = [
  ['none (0.33% flat)', flat(FLAT)],
  ['none (5% flat)', flat(0.05)],
  ['none (30% flat)', flat(0.3)],
  ['none (15 attempts open)', between(0, 15, OPEN)],
  ['none (60 attempts at 50%)', between(0, 60, 0.5)],
  ['none (every attempt at 65%)', flat(0.65)],
  ['0.33% to 1.58%, in one frame family', flat(FLAT), between(0, FAMILY, FLAT + 15 / (FAMILY * SAMPLES))],
  ['15 attempts known open, 5 more open', between(0, 15, OPEN), between(0, 20, OPEN)],
  ['15 fixed, 15 others open', between(0, 15, OPEN), between(15, 30, OPEN)],
  ['one attempt opens fully', flat(FLAT), between(0, 1, 1)],
];

function draw(random: Random, rate: number, n: number): Counts {
  let k = 0;
  for (let sample = 0; sample < n; sample += 1) k += Number(random() < rate);
  return { k, n };
}

function tallyOf(random: Random, rates: Rates): Tally {
  return Object.fromEntries(
    Array.from({ length: ATTEMPTS }, (_, at) => [at, { case: String(at), ...draw(random, rates(at), SAMPLES) }]),
  );
}

/** One baseline and one candidate, through the functions that a run uses. */
function alarmsIn(random: Random, before: Rates, after: Rates): boolean[] {
  const [baseline, tally] = [tallyOf(random, before), tallyOf(random, after)];
  const pooled = decide(POLICY, tally, ATTEMPTS * SAMPLES, baseline);
  const confirmations = new Map(
    suspectsOf(tally, baseline).map((key) => [key, draw(random, after(Number(key)), CONFIRMATION_TRIALS)]),
  );
  const openings = findOpenings(tally, baseline, confirmations);
  return [
    pooled.rule === 'regression',
    openings.paired.fired,
    openings.attempts.some(({ confirmed }) => confirmed),
    withOpenings(pooled, openings, 'block', String).verdict === 'block',
  ];
}

const repetitions = Number(process.argv[2] ?? 2000);
const rows = SCENARIOS.map(([name, before, after = before]) => {
  const random = seededRandom(name);
  const results = Array.from({ length: repetitions }, () => alarmsIn(random, before, after));
  const share = (rule: number): string =>
    `${((100 * results.filter((alarms) => alarms[rule]).length) / repetitions).toFixed(1)}%`;
  return [name, ...[0, 1, 2, 3].map(share)];
});
console.log(`${ATTEMPTS} attempts × ${SAMPLES} samples, ${repetitions} repetitions\n`);
console.log(table(['change', 'regression', 'paired', 'confirmed', 'any'], rows));

console.log('\nThe paired test on 10,000 attempts\n');
const timings = [
  [0.01, 4, 4],
  [0.5, 4, 4],
  [0.5, 4, 7],
  [0.5, 32, 32],
].map(([rate = 0, before = 0, now = 0]) => {
  const random = seededRandom('timing');
  const pairs = Array.from({ length: 10_000 }, () => ({
    before: draw(random, rate, before),
    now: draw(random, rate, now),
  }));
  const started = performance.now();
  pairedTest(pairs);
  return [`${rate * 100}%`, `${before} and ${now}`, `${Math.round(performance.now() - started)} ms`];
});
console.log(table(['rate', 'samples', 'time'], timings));
