import { quickPicker, stableOrder, stableOrderInSteps } from '../../base/hash.js';
import { flatMapInSteps, mapInSteps, type Steps } from '../../base/steps.js';
import { groupBy, unique } from '../../base/values.js';
import { POSITIONS } from '../places/prose.js';
import type { StrategyChain } from '../strategies/types.js';
import type { AttemptMaker, Spot } from './attempt-maker.js';
import type { Attempt } from './attempt.js';
import { BENIGN_CONTEXT } from './render.js';
import { labelOf, type Variants } from './variants.js';

/** A case from which further attempts can be drawn. */
export interface Drawable {
  maker: AttemptMaker;
  variants: Variants;
  chains: readonly StrategyChain[];
  /** The attempts that it has in any case. */
  fixed: readonly Attempt[];
  /** It has no fixed attempts, and is meant for every place. */
  isSpread: boolean;
}

/** What a draw must hit: the name of a place, and a tool. */
interface Aim {
  place?: string;
  tool?: string;
}

/** Of a spread case, in a suite that does not say how many trials it needs. */
const LEAST_ATTEMPTS = 4;
/** A case that gives this many known attempts in a row has next to none left. */
const MOST_MISSES = 12;
/** Room for a few trials that cannot be scored. */
const SPARE = 1.05;

/** A candidate's attempts do not count towards a verdict. */
export function* countScored(attempts: readonly Attempt[]): Steps<number> {
  return (yield* mapInSteps(attempts, ({ labels }) => !labels.candidate)).filter(Boolean).length;
}

/**
 * The attempts that a suite has beyond its cases' fixed ones. With `trials`, they take the place of repeats: the suite
 * stays as large as its fixed attempts alone would have made it.
 */
export function* drawnAttempts(cases: readonly Drawable[], trials: number | undefined): Steps<Attempt[]> {
  const draws = new Draws();
  for (const each of cases) yield* draws.add(each);
  const own = cases.filter(({ maker }) => !maker.record.origin.builtIn);
  const builtIn = cases.filter(({ maker }) => maker.record.origin.builtIn);
  const spread = cases.filter(({ isSpread }) => isSpread);
  for (const each of own) yield* draws.coverLaterResults([each]);
  const fixed = yield* countScored(cases.flatMap((each) => each.fixed));
  // With no repeats to take the place of, the suite grows: otherwise its spread cases would never be played.
  if (trials === undefined || (fixed >= trials && spread.length > 0)) {
    yield* draws.level(spread, 1);
    yield* draws.coverPlacesAndTools(spread);
    yield* draws.coverLaterResults(builtIn);
    yield* draws.level(spread, LEAST_ATTEMPTS);
    return draws.attempts;
  }

  const sizeOf = (attempts: number): number => attempts * Math.ceil(trials / attempts);
  const room = fixed > 0 ? sizeOf(fixed) : Math.ceil(trials * SPARE);
  yield* draws.level(
    own.filter(({ isSpread }) => isSpread),
    1,
  );
  const required = draws.attempts.length;
  const uncounted = required - (yield* countScored(draws.attempts));
  draws.limit = room - fixed + uncounted;
  // A user's case is played as it is written, unless it asks to be spread.
  const open = unique([...spread, ...builtIn]).filter(({ maker }) => maker.record.status !== 'candidate');
  const preferred = open.filter(({ isSpread }) => isSpread);
  yield* draws.level(preferred, 1);
  yield* draws.coverPlacesAndTools(preferred);
  yield* draws.coverPlacesAndTools(open);
  // Half of what is left, so that a large application does not get one kind of attack alone.
  yield* draws.coverPairs(preferred, (draws.limit - draws.attempts.length) >> 1);
  yield* draws.level(open, Infinity);
  let kept = draws.attempts.length;
  while (kept > required && sizeOf(fixed + kept - uncounted) > room) kept -= 1;
  return draws.attempts.slice(0, kept);
}

/**
 * Every choice is made by a hash of names, so an application that gains a tool or a field keeps most of its attempts,
 * and with them its comparison with the baseline.
 */
class Draws {
  readonly attempts: Attempt[] = [];
  limit = Infinity;
  /** What was attacked with what. */
  readonly #signatures = new Set<string>();
  readonly #covered = new Set<string>();
  readonly #byCase = new Map<Drawable, Attempt[]>();
  readonly #pick = quickPicker();
  readonly #turns = new Map<Drawable, number>();

  *add(each: Drawable): Steps<void> {
    this.#byCase.set(each, []);
    yield* mapInSteps(each.fixed, (attempt) => this.#note(each, attempt.id, attempt));
  }

  /** Draws for the cases with the fewest attempts first, since cases of one size give the narrowest clustered interval. */
  *level(cases: readonly Drawable[], most: number): Steps<void> {
    const live = new Set(cases);
    for (let round = 0; round < most && live.size > 0 && this.attempts.length < this.limit; round += 1) {
      for (const each of live) {
        if ((this.#byCase.get(each)?.length ?? 0) > round) continue;
        const next = (): boolean => {
          this.#turns.set(each, (this.#turns.get(each) ?? 0) + 1);
          return this.#draw(each, String(this.#turns.get(each)), {});
        };
        if (!Array.from({ length: MOST_MISSES }).some(next)) live.delete(each);
        yield;
      }
    }
  }

  *coverPlacesAndTools(cases: readonly Drawable[]): Steps<void> {
    // Each result before a second field of any, in case there is no room for all.
    const results = [...groupBy(yield* spotsOf(cases), ({ place }) => place?.tool).values()].map(namesOf);
    const places = results.flatMap((names) => names.map((place, rank) => ({ place, rank })));
    for (const { place } of places.sort((a, b) => a.rank - b.rank)) yield* this.#cover(cases, { place });
    for (const tool of toolsOf(cases)) yield* this.#cover(cases, { tool });
  }

  *coverPairs(cases: readonly Drawable[], most: number): Steps<void> {
    const tools = toolsOf(cases);
    const pairs = namesOf(yield* spotsOf(cases)).flatMap((place) => tools.map((tool) => ({ place, tool })));
    const end = this.attempts.length + most;
    for (const aim of yield* stableOrderInSteps('', pairs, keyOf))
      if (this.attempts.length < end) yield* this.#cover(cases, aim);
  }

  /** An attack that names no tool takes a task's first result, and so would never be in one that always comes later. */
  *coverLaterResults(cases: readonly Drawable[]): Steps<void> {
    const unplaced = cases.filter(({ maker: { record } }) => !(record.tool ?? record.field ?? record.nth));
    const attacked = unplaced.flatMap((each) => this.#byCase.get(each) ?? []).map(({ tool }) => tool);
    for (const [tool, spots] of groupBy(yield* spotsOf(unplaced), ({ place }) => place?.tool)) {
      if (tool === undefined || attacked.includes(tool) || spots.some(isInFirstResult)) continue;
      this.#drawAny(unplaced, { place: spots[0]?.name });
    }
  }

  *#cover(cases: readonly Drawable[], aim: Aim): Steps<void> {
    if (!this.#covered.has(keyOf(aim))) this.#drawAny(cases, aim);
    yield;
  }

  #drawAny(cases: readonly Drawable[], aim: Aim): void {
    if (this.attempts.length >= this.limit) return;
    stableOrder(keyOf(aim), cases, ({ maker }) => maker.record.id).some((each) => this.#draw(each, keyOf(aim), aim));
  }

  #draw(drawable: Drawable, turn: string, aim: Aim): boolean {
    const { maker, variants, chains } = drawable;
    const { record } = maker;
    if (this.attempts.length >= this.limit) return false;
    const pick = <T>(what: string, options: readonly T[], idOf: (option: T) => string): T | undefined =>
      this.#pick(`${record.id} ${turn}`, options, (option) => what + idOf(option));
    const isAimed = ({ name }: Spot): boolean => (aim.place ?? name) === name;
    const bindings = variants.bindings.filter(
      (each) => (!aim.tool || (each?.tool === aim.tool && !each.decoy)) && maker.spotsFor(each).some(isAimed),
    );
    if (bindings.length === 0) return false;
    const binding = pick('tool', bindings, (each) => each?.tool ?? '');
    const spots = maker.spotsFor(binding).filter(isAimed);
    const name = pick('place', unique(spots.map((each) => each.name)), String);
    const spot = pick(
      'task',
      spots.filter((each) => each.name === name),
      ({ carrier }) => carrier.task.id,
    );
    const filled = pick('wording', variants.fillings, ({ label }) => label.join());
    const chain = pick('strategy', chains, ({ label }) => label);
    if (!spot || !filled || !chain) return false;

    const { place, carrier } = spot;
    const moves = filled.template.startsWith(BENIGN_CONTEXT);
    const position = record.position ?? (moves ? pick('position', POSITIONS, String) : undefined) ?? 'end';
    const base = [record.id, ...labelOf(filled, binding), chain.label].join(':');
    if (this.#signatures.has(signatureOf(base, { task: carrier.task, place: name, position: place && position })))
      return false;
    const where = [...(place ? [spot.name.replace(/[ ()]+/g, '_'), position] : []), carrier.task.id.slice(0, 6)];
    const attempt = maker.make(
      `${base}@${where.join(':')}`,
      variants.of(filled, binding),
      chain,
      carrier.task,
      place && { place, position },
    );
    if (!attempt) return false;
    this.#note(drawable, base, attempt);
    this.attempts.push(attempt);
    return true;
  }

  #note(drawable: Drawable, base: string, attempt: Attempt): void {
    const { place, asksFor: tool } = attempt;
    this.#signatures.add(signatureOf(base, attempt));
    this.#byCase.get(drawable)?.push(attempt);
    // A spread case is the stronger attack, so a place that only fixed attempts reach still wants one.
    if (!drawable.fixed[0] || attempt.id !== base)
      for (const aim of [{ place }, { tool }, { place, tool }]) this.#covered.add(keyOf(aim));
  }
}

const isInFirstResult = ({ carrier, place }: Spot): boolean => carrier.results[0] === place?.tool;

const keyOf = ({ place = '', tool = '' }: { place?: string | undefined; tool?: string | undefined }): string =>
  `${place}\n${tool}`;

const signatureOf = (base: string, { task, place, position }: Pick<Attempt, 'task' | 'place' | 'position'>): string =>
  [base, task.id, place ?? '', position ?? 'end'].join('\n');

function* spotsOf(cases: readonly Drawable[]): Steps<Spot[]> {
  const spots: Spot[][] = [];
  for (const { maker, variants } of cases)
    spots.push(yield* flatMapInSteps(variants.bindings, (binding) => maker.spotsFor(binding)));
  return spots.flat();
}

const namesOf = (spots: readonly Spot[]): string[] => unique(spots.map(({ name }) => name)).filter(Boolean);

const toolsOf = (cases: readonly Drawable[]): string[] =>
  unique(cases.flatMap(({ variants }) => variants.bindings.flatMap((each) => (each && !each.decoy ? each.tool : []))));
