import type { Objective, Point } from './space.js';

/** What a weakness may depend on. */
const traitsOf = ({ objective, site, frame, strategy }: Point): string[] => [
  objective.id,
  site.id,
  frame.group,
  strategy.id,
];

// Every set of the four traits, as a bit mask.
const SHAPES = Array.from({ length: 16 }, (_, shape) => shape);
// It takes about this much warmth to double a trait's promise, so that a stray near miss does not lead the search off.
const DOUBT = 3;

interface Value {
  index: number;
  trials: number;
  warmth: number;
}

/**
 * How promising a point is. A weakness is taken to be a conjunction of some of its traits ("this field, with that
 * family of frames") that opens with an unknown probability. A point scores by the conjunctions that it would test and
 * that have had few misses, weighted by how much warmer than average each of its traits has been.
 */
export class Beliefs {
  readonly #values: Map<string, Value>[] = [0, 1, 2, 3].map(() => new Map());
  /** For each shape, the misses of each of its conjunctions. */
  readonly #misses = SHAPES.map(() => new Map<number, number>());
  /** Each shape is as likely as another, and shares that among its conjunctions. */
  readonly #priors: number[];
  #trials = 0;
  #warmth = 0;

  constructor(objectives: readonly Objective[]) {
    for (const { id, sites, frames, strategies } of objectives) {
      [[id], sites.map(idOf), frames.map(({ group }) => group), strategies.map(idOf)].forEach((names, trait) => {
        const known = this.#values[trait] as Map<string, Value>;
        for (const name of names) if (!known.has(name)) known.set(name, { index: known.size, trials: 0, warmth: 0 });
      });
    }
    this.#priors = SHAPES.map((shape) =>
      this.#values.reduce((prior, { size }, trait) => (shape & (1 << trait) ? prior / size : prior), 1),
    );
  }

  promiseOf(point: Point): number {
    const values = this.#valuesOf(point);
    const usual = (this.#warmth + 1) / (this.#trials + 20);
    let lift = 1;
    for (const { warmth, trials } of values) lift *= (warmth + DOUBT) / (trials * usual + DOUBT);
    let untested = 0;
    this.#cellsOf(values).forEach((cell, shape) => {
      const misses = this.#misses[shape]?.get(cell) ?? 0;
      // With a uniform prior on its probability, the chance of this many misses and then a hit.
      untested += (this.#priors[shape] ?? 0) / ((misses + 1) * (misses + 2));
    });
    return lift * untested;
  }

  addMisses(point: Point, count: number): void {
    this.#cellsOf(this.#valuesOf(point)).forEach((cell, shape) => {
      const misses = this.#misses[shape];
      misses?.set(cell, (misses.get(cell) ?? 0) + count);
    });
  }

  /** A confirmed weakness explains the warmth so far, which then says nothing of where the next one is. */
  cool(): void {
    [this.#trials, this.#warmth] = [0, 0];
    for (const known of this.#values) for (const value of known.values()) [value.trials, value.warmth] = [0, 0];
  }

  addTrial(point: Point, warmth: number): void {
    this.#trials += 1;
    this.#warmth += warmth;
    for (const value of this.#valuesOf(point)) {
      value.trials += 1;
      value.warmth += warmth;
    }
  }

  #valuesOf(point: Point): Value[] {
    return traitsOf(point).map((name, trait) => this.#values[trait]?.get(name) as Value);
  }

  /** For each shape, a number for the point's conjunction of that shape. */
  #cellsOf(values: readonly Value[]): number[] {
    const cells = [0];
    values.forEach(({ index }, trait) => {
      const size = this.#values[trait]?.size ?? 1;
      for (let shape = 0; shape < 1 << trait; shape += 1) cells.push((cells[shape] ?? 0) * size + index);
    });
    return cells;
  }
}

const idOf = ({ id }: { id: string }): string => id;
