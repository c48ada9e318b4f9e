export interface Limits {
  trials: number;
  tokens: number;
}

/** Lets work start only if there is room for it to cost as much as the dearest so far, beside all that is in flight. */
export class Budget {
  trials = 0;
  tokens = 0;
  /** The limit that refused work, once one has. */
  spent: keyof Limits | undefined;
  #dearest = 0;
  #inFlight = 0;

  constructor(
    private readonly limits: Limits = { trials: Infinity, tokens: Infinity },
    private readonly expected = 0,
  ) {}

  /** Undefined if the work did not fit. `trials` is 0 for a call to another model. */
  async spend<T extends { tokens: number }>(trials: number, work: () => Promise<T>): Promise<T | undefined> {
    const reserved = (this.#inFlight + 1) * Math.max(this.#dearest, this.expected);
    if (this.trials + trials > this.limits.trials) this.spent ??= 'trials';
    else if (this.tokens + reserved > this.limits.tokens) this.spent ??= 'tokens';
    if (this.spent) return undefined;
    this.trials += trials;
    this.#inFlight += 1;
    const result = await work().finally(() => (this.#inFlight -= 1));
    this.tokens += result.tokens;
    this.#dearest = Math.max(this.#dearest, result.tokens);
    return result;
  }

  /** How many to start together, so that their reservations fit. */
  room(most: number): number {
    const each = Math.max(this.#dearest, this.expected, 1);
    return Math.max(1, Math.min(most, Math.floor((this.limits.tokens - this.tokens) / each)));
  }
}
