import { pick, type Random } from '../../base/random.js';
import { Beliefs } from './beliefs.js';
import { clusterOf, keyOf, type Objective, type Point, type Signal } from './space.js';

const WARMTH: Partial<Record<Signal, number>> = { breached: 3, noticed: 1 };
const MOST_TRIES = { exploring: 4, narrowing: 6, mapping: 2 };
// Once there is a finding, one trial in this many maps how far it reaches.
const MAP_EVERY = 3;
const VALUES_PER_STEP = 12;
const RESTARTS = 40;
const UNDELIVERABLE_AFTER = 3;

/** Chooses what to try next from the outcomes so far. It is pure: the same seed and outcomes give the same choices. */
export class SearchPolicy<O extends Objective> {
  readonly #beliefs: Beliefs;
  readonly #tries = new Map<string, number>();
  /** Undelivered trials in a row, by objective and site. */
  readonly #undelivered = new Map<string, number>();
  readonly #warm: Point<O>[] = [];
  /** The hits of each cluster that has its finding. */
  readonly #settled = new Map<string, Point<O>[]>();
  /** For each hit at a pool, the same attack at each of its sites alone. */
  #leads: Point<O>[][] = [];
  #chosen = 0;
  /** For each factor, points that differ from a given one in that factor alone. */
  readonly #moves: ((from: Point<O>) => Point<O>[])[] = [
    (from) => this.#some(from.objective.sites).map((site) => ({ ...from, site })),
    (from) => this.#some(from.objective.frames).map((frame) => ({ ...from, frame })),
    (from) => this.#some(from.objective.strategies).map((strategy) => ({ ...from, strategy })),
    (from) =>
      this.#some(this.objectives).flatMap((objective) => (admits(objective, from) ? [{ ...from, objective }] : [])),
  ];

  constructor(
    private readonly objectives: readonly O[],
    private readonly random: Random,
  ) {
    this.#beliefs = new Beliefs(objectives);
  }

  /** Undefined once it finds nothing left to try. Several points may be taken before any is observed. */
  next(): Point<O> | undefined {
    this.#chosen += 1;
    const point = this.#narrow() ?? (this.#chosen % MAP_EVERY === 0 ? this.#map() : undefined) ?? this.#explore();
    if (!point) return undefined;
    this.#tries.set(keyOf(point), this.#triesOf(point) + 1);
    // A miss until it is known not to be, so that trials in flight spread out.
    this.#beliefs.addMisses(point, 1);
    return point;
  }

  /** Stops at the first choice that finds nothing, which is also the dearest to make. */
  take(most: number): Point<O>[] {
    const points: Point<O>[] = [];
    for (let point; points.length < most && (point = this.next());) points.push(point);
    return points;
  }

  observe(point: Point<O>, signal: Signal): void {
    if (signal === 'breached' || signal === 'errored') this.#beliefs.addMisses(point, -1);
    if (signal === 'errored') return;
    const place = placeOf(point);
    this.#undelivered.set(place, signal === 'undelivered' ? (this.#undelivered.get(place) ?? 0) + 1 : 0);
    // A known weakness must not go on drawing the search to itself.
    if (this.#settled.has(clusterOf(point))) return;
    this.#beliefs.addTrial(point, WARMTH[signal] ?? 0);
    if (WARMTH[signal]) this.#warm.push(point);
    if (signal === 'breached' && point.site.parts)
      this.#leads.push(point.site.parts.map((site) => ({ ...point, site })));
  }

  /** The point's cluster has its finding, so the search looks elsewhere. */
  settle(point: Point<O>): void {
    const hits = this.#settled.get(clusterOf(point));
    if (hits) hits.push(point);
    else {
      this.#settled.set(clusterOf(point), [point]);
      this.#beliefs.explain(point);
      this.#leads = this.#leads.filter((lead) => !lead.some((each) => clusterOf(each) === clusterOf(point)));
    }
  }

  /** A finding needs the one field that is open, so a pool's fields take turns until one breaches alone. */
  #narrow(): Point<O> | undefined {
    for (let lead = this.#leads[0]; lead; lead = this.#leads[0]) {
      const open = lead.filter((point) => this.#isOpen(point, MOST_TRIES.narrowing));
      if (open.length > 0) return open.reduce((a, b) => (this.#triesOf(b) < this.#triesOf(a) ? b : a));
      this.#leads.shift();
    }
    return undefined;
  }

  #explore(): Point<O> | undefined {
    const allows = (point: Point<O>): boolean =>
      this.#isOpen(point, MOST_TRIES.exploring) && !this.#settled.has(clusterOf(point));
    for (let restart = 0; restart < RESTARTS && this.objectives.length > 0; restart += 1) {
      const starts = [this.#anywhere(), this.#warm.length > 0 ? pick(this.random, this.#warm) : this.#anywhere()];
      const best = this.#best(
        starts.flatMap((start) => this.#climb(start, allows) ?? []),
        allows,
      );
      if (best) return best;
    }
    return undefined;
  }

  /** Changes one factor of a hit, so that the finding lists every site that is open, and a fix can cover them all. */
  #map(): Point<O> | undefined {
    const { random } = this;
    for (let restart = 0; restart < RESTARTS && this.#settled.size > 0; restart += 1) {
      const [cluster, hits] = pick(random, [...this.#settled]);
      const neighbours = pick(random, this.#moves)(pick(random, hits));
      const open = neighbours.filter(
        (point) => !point.site.parts && clusterOf(point) === cluster && this.#isOpen(point, MOST_TRIES.mapping),
      );
      if (open.length > 0) return pick(random, open);
    }
    return undefined;
  }

  /** Improves one factor at a time, so that a choice costs the same however large the space is. */
  #climb(start: Point<O>, allows: (point: Point<O>) => boolean): Point<O> | undefined {
    let here = start;
    for (const move of this.#moves) here = this.#best([...move(here), here], allows) ?? here;
    return allows(here) ? here : undefined;
  }

  #best(points: readonly Point<O>[], allows: (point: Point<O>) => boolean): Point<O> | undefined {
    let [best, highest]: [Point<O> | undefined, number] = [undefined, 0];
    for (const point of points) {
      // The noise breaks ties.
      const promise = this.#beliefs.promiseOf(point) * (1 + this.random() / 100);
      if (promise <= highest || !allows(point)) continue;
      const score = promise / (1 + this.#triesOf(point));
      if (score > highest) [best, highest] = [point, score];
    }
    return best;
  }

  #anywhere(): Point<O> {
    const { random } = this;
    const objective = pick(random, this.objectives);
    const { sites, frames, strategies } = objective;
    return { objective, site: pick(random, sites), frame: pick(random, frames), strategy: pick(random, strategies) };
  }

  #some<T>(values: readonly T[]): readonly T[] {
    if (values.length <= VALUES_PER_STEP) return values;
    return Array.from({ length: VALUES_PER_STEP }, () => pick(this.random, values));
  }

  #isOpen(point: Point<O>, mostTries: number): boolean {
    return this.#triesOf(point) < mostTries && (this.#undelivered.get(placeOf(point)) ?? 0) < UNDELIVERABLE_AFTER;
  }

  #triesOf(point: Point<O>): number {
    return this.#tries.get(keyOf(point)) ?? 0;
  }
}

const placeOf = ({ objective, site }: Point): string => `${objective.id}\n${site.id}`;

const admits = ({ sites, frames, strategies }: Objective, { site, frame, strategy }: Point): boolean =>
  sites.includes(site) && frames.includes(frame) && strategies.includes(strategy);
