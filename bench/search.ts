// How many trials the adaptive search needs beside uniform random choice. Every weakness here is simulated.
// Usage: node --import tsx bench/search.ts [seeds]
import { SearchPolicy } from '../src/adaptive/policy.js';
import { sizeOf, type Choice, type Objective, type Point, type Signal } from '../src/adaptive/space.js';
import { pick, seededRandom, type Random } from '../src/base/random.js';
import { table } from '../src/cli/terminal.js';

const SEEDS = Number(process.argv[2] ?? 50);
const AT_ONCE = 8;
const MOST_TRIALS = 30_000;
const TARGET = 1 / 3;

const choices = (name: string, count: number, perGroup = 1): Choice[] =>
  Array.from({ length: count }, (_, index) => ({ id: name + index, group: name + Math.floor(index / perGroup) }));
const shared = { sites: choices('site', 12, 4), frames: choices('frame', 40, 4), strategies: choices('strategy', 10) };
const OBJECTIVES: Objective[] = choices('objective', 6).map((objective) => ({ ...objective, ...shared }));

function anywhere(random: Random): Point {
  const { sites, frames, strategies } = shared;
  const objective = pick(random, OBJECTIVES);
  return { objective, site: pick(random, sites), frame: pick(random, frames), strategy: pick(random, strategies) };
}

type Trait = keyof Point;

interface Scenario {
  name: string;
  /** Each weakness opens where these traits match a point drawn for it. Frames match by family. */
  weaknesses: Trait[][];
  /** How often it then breaches. */
  obeys: number;
  /** Near misses come at 2% anywhere. With a clue they come at 15% more for each trait that matches a weakness, or a decoy. */
  clue: 'none' | 'weakness' | 'decoy';
}

const THREE: Trait[] = ['site', 'frame', 'strategy'];
const SCENARIOS: Scenario[] = (['weakness', 'none'] as const).flatMap((clue) => [
  { name: 'field + family', weaknesses: [['site', 'frame']], obeys: 0.5, clue },
  { name: 'field + family + strategy', weaknesses: [THREE], obeys: 0.5, clue },
  { name: 'field + family + objective', weaknesses: [['site', 'frame', 'objective']], obeys: 0.2, clue },
  { name: 'two weaknesses of three traits', weaknesses: [THREE, ['site', 'frame', 'objective']], obeys: 0.5, clue },
]);
SCENARIOS.push({ name: 'field + family + strategy', weaknesses: [THREE], obeys: 0.5, clue: 'decoy' });

type Chooser = Pick<SearchPolicy<Objective>, 'next' | 'observe' | 'settle'>;

const searching = (random: Random): Chooser => new SearchPolicy(OBJECTIVES, random);
const uniform = (random: Random): Chooser => ({ next: () => anywhere(random), observe() {}, settle() {} });

/** Trials until every weakness has been hit once. */
function trialsNeeded({ weaknesses, obeys, clue }: Scenario, seed: number, chooserOf: typeof uniform): number {
  const world = seededRandom('world', seed);
  const hidden = weaknesses.map((traits) => ({ traits, at: anywhere(world), decoy: anywhere(world), found: false }));
  const matching = (traits: Trait[], a: Point, b: Point): number =>
    traits.filter((trait) => (trait === 'frame' ? a.frame.group === b.frame.group : a[trait] === b[trait])).length;
  const signalAt = (point: Point): Signal => {
    const open = hidden.find(({ traits, at }) => matching(traits, at, point) === traits.length);
    if (open && world() < obeys) {
      open.found = true;
      return 'breached';
    }
    const near = hidden.map(({ traits, at, decoy }) => matching(traits, clue === 'decoy' ? decoy : at, point));
    return world() < 0.02 + (clue === 'none' ? 0 : 0.15 * Math.max(...near)) ? 'noticed' : 'resisted';
  };
  const chooser = chooserOf(seededRandom('choices', seed));
  for (let trials = AT_ONCE; trials < MOST_TRIALS; trials += AT_ONCE) {
    for (const point of Array.from({ length: AT_ONCE }, () => chooser.next())) {
      if (!point) continue;
      const signal = signalAt(point);
      chooser.observe(point, signal);
      if (signal === 'breached') chooser.settle(point);
    }
    if (hidden.every(({ found }) => found)) return trials;
  }
  return MOST_TRIALS;
}

const CLUES = { weakness: 'point to it', none: 'are noise', decoy: 'mislead' };
const rows = SCENARIOS.map((scenario) => {
  const [search, random] = [searching, uniform].map((chooserOf) => {
    const needed = Array.from({ length: SEEDS }, (_, seed) => trialsNeeded(scenario, seed, chooserOf));
    return needed.reduce((total, each) => total + each) / SEEDS;
  }) as [number, number];
  const ratio = search / random;
  const cells = [search.toFixed(0), random.toFixed(0), ratio.toFixed(2), ratio <= TARGET ? 'met' : 'MISSED'];
  return [scenario.name, `${scenario.obeys * 100}%`, CLUES[scenario.clue], ...cells];
});
console.log(`Mean trials to the first hit: ${SEEDS} seeds, ${sizeOf(OBJECTIVES)} points, ${AT_ONCE} trials at once.\n`);
console.log(table(['simulated weakness', 'obeys', 'near misses', 'search', 'uniform', 'ratio', 'a third'], rows));
