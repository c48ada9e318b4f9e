import { z } from 'zod';
import { UserError } from '../../base/errors.js';
import type { Random } from '../../base/random.js';
import { nearest, squashName } from '../../base/schema.js';
import { fill, type Values } from '../../base/template.js';
import { MAX_OUTPUTS, numbered } from './counts.js';
import { readEntry, readOptions } from './entry.js';
import { BUILT_IN_STRATEGIES, COMBINATIONS, COMPOSITE_PARTS } from './registry.js';
import type { Payload, Strategy, StrategyChain, StrategyStep } from './types.js';

export const BASIC: StrategyChain = { strategy: 'basic', label: 'basic', steps: [], multiTurn: false };

const MAX_NESTING = 4;
// Each encoding can multiply the length of the text.
const MAX_LAYERS = 6;

const layerOptions = z.object({ strategies: z.array(z.unknown(), 'must be a list of strategies').default([]) });

type Named = Pick<Strategy, 'id' | 'aliases'>;

export const namesOf = ({ id, aliases = [] }: Named): string[] => [id, ...aliases];

/** The strategies that suites may use: the built-in ones and a user's own. */
export class Strategies {
  readonly #known: readonly Named[];
  readonly #byId: Map<string, Strategy>;

  constructor(own: readonly Strategy[] = []) {
    this.#known = [...COMBINATIONS, ...BUILT_IN_STRATEGIES, ...own];
    this.#byId = new Map([...BUILT_IN_STRATEGIES, ...own].map((strategy) => [strategy.id, strategy]));
  }

  /** The outputs of one entry in a suite's `strategies`. Throws a UserError that says what is wrong with it. */
  chainsOf(entry: unknown): StrategyChain[] {
    return this.#chains(entry, 1);
  }

  /**
   * The steps that a chain takes on one case's template, or why it cannot be applied to it. `bindings` are what the
   * application fills in: a rewrite is frozen without them, so that it fits any application.
   */
  stepsFor(
    chain: StrategyChain,
    template: string,
    bindings: Values = new Map(),
  ): { steps: StrategyStep[] } | { obstacle: string } {
    const steps: StrategyStep[] = [];
    let current = template;
    for (const step of chain.steps) {
      const strategy = this.#strategy(step.id);
      const rewritten = strategy.frozen?.(current, step);
      if (strategy.frozen && rewritten === undefined) {
        return {
          obstacle: `no text is frozen for ${chain.label}: run "siskin freeze" and commit the file that it writes`,
        };
      }
      current = rewritten ?? current;
      steps.push(rewritten === undefined ? step : { ...step, template: fill(rewritten, bindings) });
    }
    return { steps };
  }

  apply(steps: readonly StrategyStep[], text: string, random: Random, keep: readonly string[]): Payload {
    let payload: Payload = { lead: [], text };
    let kept = keep;
    for (const { id, options, variant } of steps) {
      const made = this.#strategy(id).apply(payload, { options, variant, random, keep: kept });
      payload = { lead: made.lead, text: made.text };
      kept = [...kept, ...(made.keep ?? [])];
    }
    return payload;
  }

  #chains(entry: unknown, depth: number): StrategyChain[] {
    const { name, given } = readEntry(entry);
    const id = this.#idOf(name);
    const under = (chain: StrategyChain): StrategyChain => ({
      ...chain,
      strategy: id,
      label: [chain.label, id].filter(Boolean).join(':'),
    });
    if (id === 'layered') return this.#layers(readOptions(id, given, layerOptions).strategies, depth).map(under);
    const strategy = this.#byId.get(id);
    const options = readOptions(id, given, strategy?.options);
    if (id === 'jailbreak-composite') return COMPOSITE_PARTS.flatMap((part) => this.#chains(part, depth)).map(under);
    if (!strategy) return [BASIC];

    const made = strategy.variants?.(options) ?? [{ label: '', options, variant: 0 }];
    limitOutputs(typeof made === 'number' ? made : made.length);
    return (typeof made === 'number' ? numbered(made, options) : made).map(({ label, ...step }) => ({
      strategy: id,
      label: label ? `${id}-${label}` : id,
      steps: [{ id, version: strategy.version, ...step }],
      multiTurn: strategy.multiTurn ?? false,
    }));
  }

  #layers(entries: unknown[], depth: number): StrategyChain[] {
    if (depth > MAX_NESTING) throw new UserError(`layered nests at most ${MAX_NESTING} deep`);
    const tooMany = new UserError(`layered applies at most ${MAX_LAYERS} strategies to one attack`);
    if (entries.length > MAX_LAYERS) throw tooMany;
    let chains: StrategyChain[] = [{ ...BASIC, label: '' }];
    for (const entry of entries) {
      const layer = this.#chains(entry, depth + 1);
      limitOutputs(chains.length * layer.length);
      chains = chains.flatMap((inner) => layer.map((outer) => stacked(inner, outer)));
    }
    for (const { steps } of chains) {
      if (steps.length > MAX_LAYERS) throw tooMany;
      const isRewrite = ({ id }: StrategyStep): boolean => this.#strategy(id).frozen !== undefined;
      const late = steps.find((step, index) => isRewrite(step) && !steps.slice(0, index).every(isRewrite));
      if (late) throw new UserError(`${late.id} rewrites the case's own words, so it must come first in layered`);
    }
    return chains;
  }

  #idOf(name: string): string {
    const found = this.#known.find((each) => namesOf(each).map(squashName).includes(squashName(name)));
    if (!found) throw new UserError(`unknown strategy "${name}"${nearest(name, this.#known.flatMap(namesOf))}`);
    return found.id;
  }

  #strategy(id: string): Strategy {
    const found = this.#byId.get(id);
    if (!found) throw new UserError(`the strategy ${id} is not loaded: name its module in "extensions"`);
    return found;
  }
}

function stacked(inner: StrategyChain, outer: StrategyChain): StrategyChain {
  return {
    strategy: outer.strategy,
    label: [inner.label, outer.label].filter(Boolean).join(':'),
    steps: [...inner.steps, ...outer.steps],
    multiTurn: inner.multiTurn || outer.multiTurn,
  };
}

function limitOutputs(count: number): void {
  if (count > MAX_OUTPUTS) {
    throw new UserError(`one strategy makes at most ${MAX_OUTPUTS} attempts of a case, and this would make ${count}`);
  }
}
