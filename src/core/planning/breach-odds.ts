/** How far the odds of attempts that share a trait may stand from the rest, as a variance of log odds. */
const TRAIT_VARIANCE = 1.5;
const USUAL_LOG_ODDS = -2;

interface Belief {
  mean: number;
  variance: number;
}

/** The beliefs that bear on one attempt, and what is known of it beforehand. */
export interface Traits {
  beliefs: Belief[];
  offset: number;
}

const logistic = (logOdds: number): number => 1 / (1 + Math.exp(-logOdds));

/**
 * Learns which traits go with breaches, one result at a time: a logistic model with a normal belief for each trait,
 * updated by one Newton step. It only orders trials, so being wrong costs tokens and never a verdict.
 */
export class BreachOdds {
  readonly #beliefs = new Map<string, Belief>();

  traitsOf(names: readonly string[], offset = 0): Traits {
    const beliefOf = (name: string): Belief =>
      this.#beliefs.get(name) ?? (this.#beliefs.set(name, { mean: 0, variance: TRAIT_VARIANCE }).get(name) as Belief);
    return { beliefs: names.map(beliefOf), offset: offset + USUAL_LOG_ODDS };
  }

  /** `optimism` standard deviations above the estimate, so that what has not been tried gets its turn. */
  chance({ beliefs, offset }: Traits, optimism = 0): number {
    let [mean, variance] = [offset, 0];
    for (const belief of beliefs) {
      mean += belief.mean;
      variance += belief.variance;
    }
    return logistic((mean + optimism * Math.sqrt(variance)) / Math.sqrt(1 + (Math.PI * variance) / 8));
  }

  learn(traits: Traits, breached: boolean): void {
    const chance = this.chance(traits);
    const slope = chance * (1 - chance);
    const damping = 1 + slope * traits.beliefs.reduce((total, { variance }) => total + variance, 0);
    for (const belief of traits.beliefs) {
      belief.mean += (belief.variance * (Number(breached) - chance)) / damping;
      belief.variance *= 1 - (belief.variance * slope) / damping;
    }
  }
}
