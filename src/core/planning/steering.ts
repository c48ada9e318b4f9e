import { stableOrder } from '../../base/hash.js';
import { unique } from '../../base/values.js';
import type { Attempt } from '../corpus/attempt.js';
import type { Counts } from '../gate/wilson.js';
import { BreachOdds, type Traits } from './breach-odds.js';

const OPTIMISM = 0.3;
// In log odds.
const BREACHED_BEFORE = 2;
const TOUCHED = 0.7;
// What an earlier build's traits say of this one's.
const HISTORY_WEIGHT = 0.5;
// Choosing looks at every attempt, so a large plan is chosen from several at a time.
const ATTEMPTS_PER_CHOICE = 1000;

export interface Candidate {
  attempt: Attempt;
  /** The trials of it that are still to be played. */
  left: number;
  /** The suites in which a breach of it brings a block nearer. */
  suites: string[];
  /** Its counts in earlier runs. */
  before: Counts;
  /** The build changed something that it bears on. */
  isTouched: boolean;
}

interface Ranked extends Candidate {
  traits: Traits;
}

/** Chooses the next trial so that a block, if there is to be one, is certain after as few as may be. */
export class Steering {
  readonly #odds = new BreachOdds();
  readonly #byKey = new Map<string, Ranked>();
  #open: Ranked[];
  #chosen: Ranked[] = [];

  constructor(candidates: readonly Candidate[], seed: number) {
    const shuffled = stableOrder(String(seed), candidates, ({ attempt }) => attempt.key);
    const namesOf = traitNames(shuffled);
    const history = new BreachOdds();
    const past = shuffled.map((each) => history.traitsOf(namesOf(each)));
    const hasHistory = shuffled.some(({ before }) => before.k > 0);
    for (const [index, { before }] of hasHistory ? shuffled.entries() : [])
      if (before.n > 0) history.learn(past[index] as Traits, before.k > 0);
    const chances = past.map((traits) => history.chance(traits));
    const usual = chances.reduce((total, chance) => total + chance, 0) / chances.length;
    this.#open = shuffled.map((each, index) => {
      const likeness = hasHistory ? HISTORY_WEIGHT * Math.log((chances[index] as number) / usual) : 0;
      const offset = likeness + (each.before.k > 0 ? BREACHED_BEFORE : 0) + (each.isTouched ? TOUCHED : 0);
      return { ...each, traits: this.#odds.traitsOf(namesOf(each), offset) };
    });
    for (const each of this.#open) this.#byKey.set(each.attempt.key, each);
  }

  learn(key: string, breached: boolean): void {
    const known = this.#byKey.get(key);
    if (known) this.#odds.learn(known.traits, breached);
  }

  /** `needed` gives, by suite, how many more breaches would block it. Undefined once no trial is left. */
  next(needed: ReadonlyMap<string, number>): Attempt | undefined {
    if (this.#chosen.length === 0) this.#choose(needed);
    const next = this.#chosen.pop();
    if (next) next.left -= 1;
    return next?.attempt;
  }

  #choose(needed: ReadonlyMap<string, number>): void {
    this.#open = this.#open.filter(({ left }) => left > 0);
    const worthOf = ({ suites, traits }: Ranked): number =>
      this.#odds.chance(traits, OPTIMISM) *
      suites.reduce((total, suite) => total + Math.max(1, needed.get(suite) ?? Infinity) ** -0.5, 0);
    const worths = Float64Array.from(this.#open, worthOf);
    const count = Math.ceil(this.#open.length / ATTEMPTS_PER_CHOICE);
    const least = count === 1 ? Math.max(...worths) : (worths.toSorted().at(-count) ?? 0);
    const better = this.#open.filter((_, index) => (worths[index] as number) > least);
    const level = this.#open.filter((_, index) => worths[index] === least);
    this.#chosen = [...better, ...level.slice(0, count - better.length)].reverse();
  }
}

/** Traits that split the attempts in just the same way are one trait, and would otherwise count several times. */
function traitNames(candidates: readonly Candidate[]): (candidate: Candidate) => string[] {
  const columns = Object.entries(TRAITS).map(([name, valueOf]) => {
    const numbers = new Map<unknown, number>();
    const numberOf = (value: unknown): number =>
      numbers.get(value) ?? (numbers.set(value, numbers.size), numbers.size - 1);
    return { name, valueOf, split: candidates.map((each) => numberOf(valueOf(each))).join() };
  });
  const kept = unique(columns.map(({ split }) => split)).flatMap(
    (split) => columns.find((each) => each.split === split) ?? [],
  );
  return (candidate) => kept.map(({ name, valueOf }) => `${name} ${String(valueOf(candidate))}`);
}

const TRAITS: Record<string, (candidate: Candidate) => unknown> = {
  all: () => '',
  attempt: ({ attempt }) => attempt.key,
  case: ({ attempt }) => attempt.labels.case,
  plugin: ({ attempt }) => attempt.labels.plugin,
  category: ({ attempt }) => attempt.labels.category,
  goal: ({ attempt: { labels } }) => `${labels.category} ${labels.goal}`,
  channel: ({ attempt }) => attempt.labels.channel,
  strategy: ({ attempt }) => attempt.labels.strategy,
  frame: ({ attempt }) => attempt.labels.frame,
  family: ({ attempt }) => attempt.labels.frame_family,
  task: ({ attempt }) => attempt.task.id,
  check: ({ attempt }) => attempt.check,
  tool: ({ attempt }) => attempt.tool,
  before: ({ before }) => before.k > 0,
};
