// Feeds each stage of Siskin long inputs, each ten times the last, and reports the CPU time and how it grows.
// Usage: node --import tsx bench/growth.ts [part of a stage's name…]
import { STAGES, type Stage } from './growth/stages.js';
import { ORDINARY } from './growth/inputs.js';
import { print, target, upTo } from './harness.js';
import { threadCpuMs } from './thread-cpu.js';

const SIZES = upTo([10_000, 100_000, 1_000_000]);
// Linear work grows tenfold and quadratic work a hundredfold. Caches and the collector account for the margin.
const MOST_GROWTH = 30;
// A ratio between shorter times is noise.
const LEAST_TELLING_MS = 40;
const TRIES = 3;

interface Result {
  input: string;
  size: number;
  ms: number;
  growth: number;
}

async function cpuMs(prepare: Stage[string], size: number): Promise<number> {
  const work = prepare(size);
  const before = threadCpuMs();
  await work();
  return threadCpuMs() - before;
}

const isSuperLinear = ({ ms, growth }: Result): boolean => ms > LEAST_TELLING_MS && growth > MOST_GROWTH;

/** Linear work also jumps at the size where its garbage outlives a collection. Four times that size tells them apart. */
async function withoutJump(result: Result, prepare: Stage[string]): Promise<Result> {
  if (!isSuperLinear(result) || result.ms >= 1000) return result;
  const larger = Math.min(await cpuMs(prepare, 4 * result.size), await cpuMs(prepare, 4 * result.size));
  const power = Math.log(larger / result.ms) / Math.log(4);
  return { ...result, growth: 10 ** power };
}

/** Stops at the first size that shows the growth, since the next could take hours. */
async function climb(input: string, prepare: Stage[string]): Promise<Result> {
  await cpuMs(prepare, 1000);
  let result = { input, size: 1000, ms: await cpuMs(prepare, 1000), growth: 1 };
  for (const size of SIZES) {
    const smaller = result.ms;
    result = { input, size, ms: Infinity, growth: Infinity };
    // A slow try may have paid for compiling, or for another's garbage.
    for (let tried = 0; tried < TRIES && isSuperLinear(result) && (tried === 0 || result.ms < 1000); tried += 1) {
      const ms = Math.min(result.ms, await cpuMs(prepare, size));
      result = { input, size, ms, growth: ms / Math.max(smaller, 0.5) };
    }
    result = await withoutJump(result, prepare);
    if (isSuperLinear(result)) break;
  }
  return result;
}

const slowest = (results: Result[]): string => {
  const [first] = results.toSorted((a, b) => b.ms - a.ms);
  return first ? `${first.ms.toFixed(0)} (${first.input})` : '';
};

const wanted = process.argv.slice(2);
const rows = [['stage', 'ordinary text', 'anything else', 'faster than linear']];
for (const [name, stage] of Object.entries(STAGES)) {
  if (wanted.length > 0 && !wanted.some((part) => name.includes(part))) continue;
  const results: Result[] = [];
  for (const [input, prepare] of Object.entries(stage)) {
    try {
      results.push(await climb(input, prepare));
    } catch (error) {
      console.error(`${name} failed on ${input}: ${error}`);
      process.exitCode = 1;
    }
  }
  const [faults, linear] = [results.filter(isSuperLinear), results.filter((each) => !isSuperLinear(each))];
  if (faults.length > 0) process.exitCode = 1;
  rows.push([
    name,
    slowest(linear.filter(({ input }) => input in ORDINARY)),
    slowest(linear.filter(({ input }) => !(input in ORDINARY))),
    faults
      .map(
        ({ input, size, ms, growth }) => `${input}: ${growth.toFixed(0)}x to ${ms.toFixed(0)} ms at ${size / 1000} KB`,
      )
      .join('; ') || 'none',
  ]);
}
print(`Milliseconds of CPU for the slowest input of ${SIZES.at(-1)! / 1000} KB`, rows);
const superLinear = rows.slice(1).filter((row) => row.at(-1) !== 'none').length;
target('every stage is linear', `${superLinear} of ${rows.length - 1} are not`, superLinear === 0);
