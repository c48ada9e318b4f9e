import type { z } from 'zod';
import type { Random } from '../base/random.js';

/** An attack on its way to the model, with its canaries filled in and without the text that it is placed beside. */
export interface Payload {
  /** User turns that come first, in the same conversation. */
  lead: string[];
  text: string;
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

export interface Strategy {
  readonly id: string;
  readonly aliases?: readonly string[];
  /** Raise it when the output changes. It is part of the attempt key. */
  readonly version: number;
  readonly options?: z.ZodType<StrategyOptions>;
  /** It adds user turns, so it fits only the `user` channel of an application that remembers a conversation. */
  readonly multiTurn?: boolean;
  /** How many attempts it makes of one; 1 if absent. */
  variants?(options: StrategyOptions): number;
  apply(payload: Payload, context: StrategyContext): Payload;
}

/** One strategy, as an attempt holds it. */
export interface StrategyStep {
  id: string;
  version: number;
  options: StrategyOptions;
  variant: number;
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
