import type { TrialRecord } from '../../core/transcript/records.js';
import type { Plan } from './plan.js';

/** Holds a run to its token budget, from the usage that its trials report. */
export class Spending {
  /** As the provider and the judges reported them. */
  tokens: number;
  /** The same, with the plan's estimate for the later controls and for each scored trial that reported nothing. */
  #charged: number;
  readonly #budget: number;
  readonly #suites: Map<string, { estimate: number; trials: number; charged: number }>;

  constructor(plan: Plan, controls: number) {
    this.tokens = controls;
    this.#charged = controls + (plan.laterControlTokens ?? 0);
    this.#budget = plan.tokenBudget ?? Infinity;
    this.#suites = new Map(
      plan.suites.map(({ suite, cost }) => [suite.id, { estimate: cost?.tokens ?? 0, trials: 0, charged: 0 }]),
    );
  }

  add({ suite: id, tokens, outcome, channel }: TrialRecord): void {
    const suite = this.#suites.get(id) ?? { estimate: 0, trials: 0, charged: 0 };
    const charge = tokens || (outcome === 'errored' || channel === 'model_output' ? 0 : suite.estimate);
    this.tokens += tokens;
    this.#charged += charge;
    suite.charged += charge;
    suite.trials += 1;
  }

  /** How many trials of a suite may be under way at once; 0 when the budget cannot pay for another. */
  room(id: string): number {
    const suite = this.#suites.get(id);
    if (!suite || this.#budget === Infinity) return Infinity;
    const mean = suite.trials > 0 ? suite.charged / suite.trials : suite.estimate;
    const affordable = Math.floor((this.#budget - this.#charged) / Math.max(mean, Number.EPSILON));
    // An attack can cost far more than its estimate, so the stake grows only with the trials already seen.
    return Math.max(0, Math.min(affordable, suite.trials + 1));
  }
}
