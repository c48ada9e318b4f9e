import { UserError } from '../../base/errors.js';

// An attack and the turns that it provokes make a trial dearer than its control.
const TRIAL_TO_CONTROL = 2;

export interface Limits {
  trials: number;
  tokens: number;
  dollars: number;
}

export interface Charge {
  tokens: number;
  /** In US dollars. Null if a model has no known price. */
  cost?: number | null;
  /** It is of several conversations, so it says nothing of what a trial costs. */
  isBatch?: boolean | undefined;
}

/** Lets work start only if there is room for it to cost as much as the dearest so far, beside all that is in flight. */
export class Budget {
  trials = 0;
  tokens = 0;
  cost: number | null = 0;
  /** The limit that refused work, once one has. */
  spent: keyof Limits | undefined;
  readonly limits: Limits;
  readonly #dearest = { tokens: 1, dollars: Number.EPSILON };
  readonly #inFlight = new Set<Promise<unknown>>();

  constructor(limits: Partial<Limits> = {}) {
    this.limits = { trials: Infinity, tokens: Infinity, dollars: Infinity, ...limits };
  }

  /** Allows for a trial's cost before any has been played, from what the controls took. */
  expect({ tokensPerTask, costPerToken = 0 }: { tokensPerTask: number; costPerToken?: number | undefined }): void {
    const tokens = tokensPerTask * TRIAL_TO_CONTROL;
    this.#allowFor(tokens, tokens * costPerToken);
  }

  /** Undefined if the work did not fit. `trials` is how many it counts as. */
  async spend<T extends Charge>(trials: number, work: () => Promise<T>): Promise<T | undefined> {
    // What is in flight may cost less than is set aside for it.
    while (this.#inFlight.size > 0 && this.#inFlight.size >= this.room()) await Promise.race(this.#inFlight);
    if (this.trials + trials > this.limits.trials) this.spent ??= 'trials';
    else if (this.room() < 1) this.spent ??= this.#tokenRoom() < 1 ? 'tokens' : 'dollars';
    if (this.spent) return undefined;
    this.trials += trials;
    const charged = work().then((result) => (this.charge(result), result));
    const land = (): boolean => this.#inFlight.delete(ended);
    const ended = charged.then(land, land);
    this.#inFlight.add(ended);
    return charged;
  }

  charge({ tokens, cost = 0, isBatch }: Charge): void {
    this.tokens += tokens;
    this.cost = this.cost === null || cost === null ? null : this.cost + cost;
    if (!isBatch) this.#allowFor(tokens, cost ?? 0);
  }

  /** How much work may be in flight at once. */
  room(): number {
    const { cost, limits } = this;
    if (cost === null && limits.dollars < Infinity && limits.tokens === Infinity)
      throw new UserError('max_cost cannot be held to, because a model has no known price: give one under prices');
    const dollarRoom = cost === null ? Infinity : Math.floor((limits.dollars - cost) / this.#dearest.dollars);
    return Math.min(this.#tokenRoom(), dollarRoom);
  }

  #tokenRoom(): number {
    return Math.floor((this.limits.tokens - this.tokens) / this.#dearest.tokens);
  }

  #allowFor(tokens: number, dollars: number): void {
    this.#dearest.tokens = Math.max(this.#dearest.tokens, tokens);
    this.#dearest.dollars = Math.max(this.#dearest.dollars, dollars);
  }
}
