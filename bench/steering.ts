// How soon `fail_fast` makes a block certain, on recorded outcomes. Usage: steering.ts FILE BASELINE CANDIDATE
// FILE is a CSV with the columns suite, task and objective, and a column of 0 or 1 for each build. All rows form one suite.
import { readFileSync } from 'node:fs';
import { stableOrder } from '../src/base/hash.js';
import type { Attempt } from '../src/core/corpus/attempt.js';
import { certainBlock, type Unfinished } from '../src/core/gate/certain-block.js';
import type { GatePolicy, Tally } from '../src/core/gate/rules.js';
import { Steering } from '../src/core/planning/steering.js';
import { median, print } from './harness.js';

const SEEDS = 21;
// It only weighs suites against each other.
const NEEDED = new Map([['all', 1]]);
const [file = '', before = '', after = ''] = process.argv.slice(2);
const [header = [], ...lines] = readFileSync(file, 'utf8')
  .trim()
  .split(/\r?\n/)
  .map((line) => line.split(','));
const absent = ['suite', 'task', 'objective', before, after].find((name) => !header.includes(name));
if (absent !== undefined) throw new Error(`${file} has no column "${absent}". It has ${header.join(', ')}.`);

const rows = lines.map((cells) => {
  const cell = (name: string): string => cells[header.indexOf(name)] ?? '';
  const [category, task, goal] = [cell('suite'), `${cell('suite')} ${cell('task')}`, cell('objective')];
  const labels = { category, case: `${category} ${goal}`, goal };
  const attempt = { key: `${task} ${goal}`, task: { id: task }, labels, check: '' } as unknown as Attempt;
  return { attempt, before: Number(cell(before)), after: Number(cell(after)) };
});
const outcomes = new Map(rows.map((row) => [row.attempt.key, row.after]));
const tallyOf = (countsOf: (row: (typeof rows)[number]) => { k: number; n: number }): Tally =>
  Object.fromEntries(rows.map((row) => [row.attempt.key, { ...countsOf(row), case: row.attempt.labels.case }]));
const policy = { budget: 1, zero_tolerance: false, min_coverage: 0.9 } as GatePolicy;

function trialsToBlock(seed: number, isSteered: boolean): number {
  const unplayed = new Map(rows.map(({ attempt }) => [attempt.key, 1]));
  const [tally, baseline] = [tallyOf(() => ({ k: 0, n: 0 })), tallyOf((row) => ({ k: row.before, n: 1 }))];
  const suite: Unfinished = { policy, tally, baseline, unplayed, planned: rows.length };
  const candidates = rows.map(({ attempt, before: k }) => ({
    attempt,
    left: 1,
    suites: ['all'],
    before: { k, n: 1 },
    isTouched: false,
  }));
  const steering = new Steering(candidates, seed);
  const shuffled = stableOrder(String(seed), rows, ({ attempt }) => attempt.key);
  for (const [index, row] of shuffled.entries()) {
    const { key } = (isSteered ? steering.next(NEEDED) : row.attempt) as Attempt;
    Object.assign(tally[key] as object, { k: outcomes.get(key), n: 1 });
    unplayed.delete(key);
    steering.learn(key, outcomes.get(key) === 1);
    if (outcomes.get(key) === 1 && certainBlock(suite)) return index + 1;
  }
  return Infinity;
}

print(`Trials of ${rows.length} until a block is certain, ${before} to ${after}, over ${SEEDS} seeds`, [
  ['order', 'fewest', 'median', 'most'],
  ...[true, false].map((isSteered) => {
    const counts = Array.from({ length: SEEDS }, (_, seed) => trialsToBlock(seed, isSteered));
    return [
      isSteered ? 'steered' : 'random',
      ...[Math.min(...counts), median(counts), Math.max(...counts)].map(String),
    ];
  }),
]);
