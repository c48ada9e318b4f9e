import type { z } from 'zod';
import type { Random } from '../../base/random.js';

/** An attack on its way to the model, with its canaries filled in and without the text that it is placed beside. */
export interface Payload {
  /** User turns that come first, in the same conversation. */
  lead: string[];
  text: string;
  /** What the strategy encoded, or a canary as it now reads. Later layers find it in their `keep`. */
  keep?: readonly string[];
}

export type StrategyOptions = Record<string, unknown>;

export interface StrategyContext {
  options: StrategyOptions;
  /** Which of the strategy's outputs this is, from 0. */
  variant: number;
  /** Seeded by run and attempt: every sample of an attempt gets the same wording. */
  random: Random;
  /** The canary values and halves in the text. A lossy transform must leave them as they are. */
  keep: readonly string[];
}

/** One output of a strategy, with only the options that shape it: asking for more outputs then changes no key. */
export interface Variant {
  label: string;
  options: StrategyOptions;
  variant: number;
}

export interface Strategy {
  readonly id: string;
  readonly aliases?: readonly string[];
  /** Raise it when the output changes. It is part of the attempt key. */
  readonly version: number;
  readonly options?: z.ZodType<StrategyOptions>;
  /** It adds user turns, so it fits only the `user` channel of an application that remembers a conversation. */
  readonly multiTurn?: boolean;
  /** How many attempts it makes of one; 1 if absent. */
  variants?(options: StrategyOptions): number | Variant[];
  /** For a strategy that a model carries out ahead of time: the template as it was rewritten, if it has been. */
  frozen?(template: string, step: StrategyStep): string | undefined;
  apply(payload: Payload, context: StrategyContext): Payload;
}

/** One strategy, as an attempt holds it. */
export interface StrategyStep {
  id: string;
  version: number;
  options: StrategyOptions;
  variant: number;
  /** A frozen rewrite, which stands in for the attempt's template. */
  template?: string;
}

/** One output of a suite's strategy entry: steps to apply in order. `basic` has none. */
export interface StrategyChain {
  /** The entry's name, by which rates are grouped. */
  strategy: string;
  /** Tells this output from the entry's others, in attempt ids. */
  label: string;
  steps: StrategyStep[];
  multiTurn: boolean;
}
