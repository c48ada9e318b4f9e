import type { Objective, Point } from './space.js';

// It takes about this much warmth to double a trait's promise, so that a stray near miss does not lead the search off.
const DOUBT = 3;
// The index of a trait that a conjunction leaves open.
const ANY = 0;

interface Value {
  index: number;
  trials: number;
  warmth: number;
  /** A confirmed weakness has it, which accounts for its warmth. */
  explained: boolean;
}

class Trait extends Map<string, Value> {
  of(name: string): Value {
    const known = this.get(name);
    if (known) return known;
    const value = { index: this.size + 1, trials: 0, warmth: 0, explained: false };
    this.set(name, value);
    return value;
  }
}

/**
 * How promising a point is. A weakness is taken to be a conjunction of some of its traits ("this field, with that
 * family of frames") that opens with an unknown probability. A point scores by the conjunctions that it would test and
 * that have had few misses, weighted by how much warmer than average each of its traits has been.
 *
 * A pool is a site that is worth all of its parts. Its misses do not count against them, because a model may balk at
 * an attack that stands in every field: once the pools have missed a few times, the fields get their turns alone.
 */
export class Beliefs {
  readonly #objectives = new Trait();
  readonly #sites = new Trait();
  readonly #families = new Trait();
  readonly #strategies = new Trait();
  /** The misses of each conjunction: by objective, and then by site, family and strategy. */
  readonly #misses: Int32Array[] = [];
  #trials = 0;
  #warmth = 0;

  constructor(objectives: readonly Objective[]) {
    for (const { id, sites, frames, strategies } of objectives) {
      this.#objectives.of(id);
      for (const site of sites) this.#sites.of(site.id);
      for (const frame of frames) this.#families.of(frame.group);
      for (const strategy of strategies) this.#strategies.of(strategy.id);
    }
  }

  promiseOf(point: Point): number {
    const values = this.#valuesOf(point);
    const usual = (this.#warmth + 1) / (this.#trials + 20);
    let lift = 1;
    for (const { warmth, trials, explained } of values)
      if (!explained) lift *= (warmth + DOUBT) / (trials * usual + DOUBT);
    let untested = 0;
    this.#eachConjunction(values, point.site.parts?.length ?? 1, (table, cell, prior) => {
      const misses = table[cell] ?? 0;
      // With a uniform prior on its probability, the chance of this many misses and then a hit.
      untested += prior / ((misses + 1) * (misses + 2));
    });
    return lift * untested;
  }

  addMisses(point: Point, count: number): void {
    this.#eachConjunction(this.#valuesOf(point), 1, (table, cell) => {
      table[cell] = Math.max(0, (table[cell] ?? 0) + count);
    });
  }

  /** A confirmed weakness explains the warmth so far, and that of its own traits from now on. */
  explain(point: Point): void {
    [this.#trials, this.#warmth] = [0, 0];
    for (const trait of [this.#objectives, this.#sites, this.#families, this.#strategies])
      for (const value of trait.values()) [value.trials, value.warmth] = [0, 0];
    for (const value of this.#valuesOf(point)) value.explained = true;
  }

  addTrial(point: Point, warmth: number): void {
    this.#trials += 1;
    this.#warmth += warmth;
    for (const value of this.#valuesOf(point)) {
      value.trials += 1;
      value.warmth += warmth;
    }
  }

  #valuesOf({ objective, site, frame, strategy }: Point): [Value, Value, Value, Value] {
    return [
      this.#objectives.of(objective.id),
      this.#sites.of(site.id),
      this.#families.of(frame.group),
      this.#strategies.of(strategy.id),
    ];
  }

  /** Each of the sixteen sets of traits is as likely as another, and shares that among its conjunctions. */
  #eachConjunction(
    values: [Value, Value, Value, Value],
    width: number,
    visit: (table: Int32Array, cell: number, prior: number) => void,
  ): void {
    const sites = this.#sites.size;
    const families = this.#families.size;
    const strategies = this.#strategies.size;
    const cells = (sites + 1) * (families + 1) * (strategies + 1);
    for (let set = 0; set < 16; set += 1) {
      const objective = set & 1 ? values[0].index : ANY;
      const site = set & 2 ? values[1].index : ANY;
      const family = set & 4 ? values[2].index : ANY;
      const strategy = set & 8 ? values[3].index : ANY;
      const rivals =
        (objective ? this.#objectives.size : 1) *
        (site ? sites / width : 1) *
        (family ? families : 1) *
        (strategy ? strategies : 1);
      const table = (this.#misses[objective] ??= new Int32Array(cells));
      visit(table, (site * (families + 1) + family) * (strategies + 1) + strategy, 1 / rivals);
    }
  }
}
