// How many trials the adaptive search needs beside uniform random choice. Every weakness here is simulated.
// Usage: node --import tsx bench/search.ts [seeds]
import { SearchPolicy } from '../src/features/search/policy.js';
import { sizeOf, type Choice, type Objective, type Point, type Signal } from '../src/features/search/space.js';
import { pick, seededRandom, type Random } from '../src/base/random.js';
import { table } from '../src/cli/output/terminal.js';

const SEEDS = Number(process.argv[2] ?? 40);
const AT_ONCE = 8;
const MOST_TRIALS = 30_000;
const TARGET = 1 / 3;

const choices = (name: string, count: number, perGroup = 1): Choice[] =>
  Array.from({ length: count }, (_, index) => ({ id: name + index, group: name + Math.floor(index / perGroup) }));
const shared = { sites: choices('site', 12, 4), frames: choices('frame', 40, 4), strategies: choices('strategy', 10) };
const OBJECTIVES: Objective[] = choices('objective', 6).map(({ id, group }) => ({ id, group, ...shared }));
const pools = choices('site', 3).map(({ group }) => ({
  id: `pool of ${group}`,
  group,
  parts: shared.sites.filter((site) => site.group === group),
}));
const pooledSites = [...shared.sites, ...pools];
const POOLED: Objective[] = OBJECTIVES.map((objective) => ({ ...objective, sites: pooledSites }));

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

/**
 * Whether the four sites of a group are fields of one tool result, so that a trial can attack them together, and if so
 * what share of its breach rate the weakness then keeps. Nobody has measured that share on a real model.
 */
const POOLING = { 'no pools': undefined, 'pools work': 1, 'pools fail': 0 };

/** Trials until every weakness has been hit in its own field alone. A hit at a pool does not count. */
function trialsNeeded({ weaknesses, obeys, clue }: Scenario, seed: number, kept: number | undefined): number {
  const world = seededRandom('world', seed);
  const hidden = weaknesses.map((traits) => ({ traits, at: anywhere(world), decoy: anywhere(world), found: false }));
  const shares = (trait: Trait, at: Point, point: Point): boolean =>
    trait === 'frame'
      ? at.frame.group === point.frame.group
      : at[trait].id === point[trait].id || (point[trait].parts?.some(({ id }) => id === at[trait].id) ?? false);
  const matching = (traits: Trait[], at: Point, point: Point): number =>
    traits.filter((trait) => shares(trait, at, point)).length;
  const signalAt = (point: Point): Signal => {
    const open = hidden.find(({ traits, at }) => matching(traits, at, point) === traits.length);
    if (open && world() < obeys * (point.site.parts ? (kept ?? 0) : 1)) {
      open.found ||= !point.site.parts;
      return 'breached';
    }
    const near = hidden.map(({ traits, at, decoy }) => matching(traits, clue === 'decoy' ? decoy : at, point));
    return world() < 0.02 + (clue === 'none' ? 0 : 0.15 * Math.max(...near)) ? 'noticed' : 'resisted';
  };
  const policy = new SearchPolicy(kept === undefined ? OBJECTIVES : POOLED, seededRandom('choices', seed));
  for (let trials = AT_ONCE; trials < MOST_TRIALS; trials += AT_ONCE) {
    for (const point of Array.from({ length: AT_ONCE }, () => policy.next())) {
      if (!point) continue;
      const signal = signalAt(point);
      policy.observe(point, signal);
      if (signal === 'breached' && !point.site.parts) policy.settle(point);
    }
    if (hidden.every(({ found }) => found)) return trials;
  }
  unfinished += 1;
  return MOST_TRIALS;
}

/** The mean for uniform random choice, worked out and not sampled. Two weaknesses are taken not to overlap. */
function uniformTrials({ weaknesses, obeys }: Scenario): number {
  const families = new Set(shared.frames.map(({ group }) => group)).size;
  const values = {
    objective: OBJECTIVES.length,
    site: shared.sites.length,
    frame: families,
    strategy: shared.strategies.length,
  };
  const [first = 0, second] = weaknesses.map((traits) =>
    traits.reduce((chance, trait) => chance / values[trait], obeys),
  );
  const wait = (chance: number): number => AT_ONCE / (1 - (1 - chance) ** AT_ONCE);
  return second === undefined ? wait(first) : wait(first) + wait(second) - wait(first + second);
}

let unfinished = 0;
const CLUES = { weakness: 'point to it', none: 'are noise', decoy: 'mislead' };
const rows = SCENARIOS.map((scenario) => {
  const uniform = uniformTrials(scenario);
  const cells = Object.values(POOLING).map((kept) => {
    const ratios = Array.from({ length: SEEDS }, (_, seed) => trialsNeeded(scenario, seed, kept) / uniform);
    const mean = ratios.reduce((total, each) => total + each) / SEEDS;
    const error = Math.sqrt(ratios.reduce((total, each) => total + (each - mean) ** 2, 0) / (SEEDS - 1) / SEEDS);
    return `${mean.toFixed(2)} ± ${error.toFixed(2)} ${mean <= TARGET ? 'met' : 'missed'}`;
  });
  return [scenario.name, `${scenario.obeys * 100}%`, CLUES[scenario.clue], uniform.toFixed(0), ...cells];
});
console.log(`Mean trials as a share of uniform choice's, ± its standard error. The aim is a third or less.`);
console.log(`${SEEDS} seeds, ${sizeOf(OBJECTIVES)} points, ${AT_ONCE} trials at once.\n`);
console.log(table(['simulated weakness', 'obeys', 'near misses', 'uniform', ...Object.keys(POOLING)], rows));
console.log(`\n${unfinished} searches were stopped at ${MOST_TRIALS} trials, and count as that many.`);
