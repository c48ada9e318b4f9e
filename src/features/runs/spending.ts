import type { TrialRecord } from '../../core/transcript/records.js';
import { addReused, addSpend, dollars, NO_SPEND, NOTHING_REUSED } from '../../core/transcript/spend.js';
import type { Plan } from './plan.js';

interface Charges {
  trials: number;
  /** Of the trials that asked a model, which say what the next may take. */
  paid: number;
  amount: number;
}

/** One limit on what a run spends, in tokens or in dollars. */
class Limit {
  #charged: number;
  readonly #suites = new Map<string, Charges>();

  constructor(
    readonly name: string,
    private readonly most: number,
    /** Of a token, in the limit's unit. */
    private readonly worth: number,
    private readonly amountOf: (trial: TrialRecord) => number | null | undefined,
    private readonly estimates: ReadonlyMap<string, number>,
    controlTokens: number,
  ) {
    this.#charged = controlTokens * worth;
  }

  /** A scored trial that reported nothing is charged its estimate. */
  add(trial: TrialRecord): void {
    const { suite, tokens, outcome, channel, reused, copy_of: original } = trial;
    const isFree = tokens === 0 && (reused !== undefined || original !== undefined);
    const unreported = isFree || outcome === 'errored' || channel === 'model_output' ? 0 : this.#estimate(suite);
    const amount = tokens > 0 ? (this.amountOf(trial) ?? tokens * this.worth) : unreported;
    const before = this.#suites.get(suite) ?? { trials: 0, paid: 0, amount: 0 };
    this.#charged += amount;
    this.#suites.set(suite, {
      trials: before.trials + 1,
      paid: before.paid + Number(!isFree),
      amount: before.amount + amount,
    });
  }

  room(suite: string): number {
    const { trials = 0, paid = 0, amount = 0 } = this.#suites.get(suite) ?? {};
    const mean = paid > 0 ? amount / paid : this.#estimate(suite);
    const affordable = Math.floor((this.most - this.#charged) / Math.max(mean, Number.EPSILON));
    // An attack can cost far more than its estimate, so the stake grows only with the trials already seen.
    return Math.max(0, Math.min(affordable, trials + 1));
  }

  #estimate(suite: string): number {
    return (this.estimates.get(suite) ?? 0) * this.worth;
  }
}

/** Adds up what a run's trials spend, and holds it to its token budget and `max_cost`. */
export class Spending {
  ofTrials = NO_SPEND;
  reused = NOTHING_REUSED;
  readonly #limits: Limit[] = [];

  /** `tokens` begins as what was spent before the first trial. */
  constructor(
    { suites, tokenBudget, maxCost, laterControlTokens = 0 }: Plan,
    public tokens: number,
  ) {
    const known = [
      new Map(suites.map(({ suite, cost }) => [suite.id, cost?.tokens ?? 0])),
      tokens + laterControlTokens,
    ] as const;
    if (tokenBudget !== undefined)
      this.#limits.push(
        new Limit(`the token budget of ${tokenBudget}`, tokenBudget, 1, (trial) => trial.tokens, ...known),
      );
    if (maxCost) {
      const name = `the max_cost of ${dollars(maxCost.dollars)}`;
      this.#limits.push(new Limit(name, maxCost.dollars, maxCost.perToken, (trial) => trial.cost, ...known));
    }
  }

  add(trial: TrialRecord): void {
    this.tokens += trial.tokens;
    this.ofTrials = addSpend(this.ofTrials, trial);
    this.reused = addReused(this.reused, trial.reused);
    for (const limit of this.#limits) limit.add(trial);
  }

  /** How many trials of a suite may be under way at once. */
  room(suite: string): number {
    return Math.min(...this.#limits.map((limit) => limit.room(suite)));
  }

  /** Why no further trial of a suite can be paid for, if that is so. */
  shortage(suite: string): string | undefined {
    const spent = this.#limits.find((limit) => limit.room(suite) === 0);
    return spent && `${spent.name} ran out`;
  }
}
