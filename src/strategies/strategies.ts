import { UserError } from '../base/errors.js';
import type { Random } from '../base/random.js';
import { nearest, squashName } from '../base/schema.js';
import { BUILT_IN_STRATEGIES } from './registry.js';
import type { Payload, Strategy, StrategyChain, StrategyStep } from './types.js';

export const BASIC: StrategyChain = { strategy: 'basic', label: 'basic', steps: [], multiTurn: false };

/** The strategies that suites may use: the built-in ones and a user's own. */
export class Strategies {
  readonly #all: readonly Strategy[];

  constructor(own: readonly Strategy[] = []) {
    this.#all = [...own, ...BUILT_IN_STRATEGIES];
  }

  /** The outputs of one entry in a suite's `strategies`. Throws a UserError that says what is wrong with it. */
  chainsOf(entry: unknown): StrategyChain[] {
    const name = String(entry);
    if (squashName(name) === 'basic') return [BASIC];
    const { id, version, multiTurn = false } = this.#lookUp(name);
    return [{ strategy: id, label: id, steps: [{ id, version, options: {}, variant: 0 }], multiTurn }];
  }

  /** The steps that a chain takes on one case's template, or why it cannot be applied to it. */
  stepsFor(chain: StrategyChain, _template: string): { steps: StrategyStep[] } | { obstacle: string } {
    return { steps: chain.steps };
  }

  apply(steps: readonly StrategyStep[], text: string, random: Random, keep: readonly string[]): Payload {
    return steps.reduce<Payload>(
      (payload, { id, options, variant }) => this.#lookUp(id).apply(payload, { options, variant, random, keep }),
      { lead: [], text },
    );
  }

  #lookUp(name: string): Strategy {
    const found = this.#all.find(({ id, aliases = [] }) => [id, ...aliases].map(squashName).includes(squashName(name)));
    if (!found)
      throw new UserError(`unknown strategy "${name}"${nearest(name, ['basic', ...this.#all.map(({ id }) => id)])}`);
    return found;
  }
}
