import { nearest } from '../../../base/schema.js';
import { textOfArgument, type Argument, type Expression } from '../expression.js';

export const numberOfArgument = (argument: Argument | undefined): number | undefined =>
  argument && Number(textOfArgument(argument));

export const namedArgument = ({ named }: Expression, key: string): Argument | undefined =>
  named.find(([each]) => each === key)?.[1];

/** A limit that is no number would compare false with everything. */
export function problemOfNumbers(values: readonly (Argument | undefined)[]): string | undefined {
  const wrong = values
    .flatMap((each) => (each ? [textOfArgument(each)] : []))
    .find((text) => !/^\d+(\.\d+)?$/.test(text));
  return wrong && `expected a number of 0 or more, found "${wrong}"`;
}

export function problemOfKeys({ name, named }: Expression, known: readonly string[]): string | undefined {
  const [unknown] = named.find(([key]) => !known.includes(key)) ?? [];
  return unknown === undefined ? undefined : `${name} has no argument "${unknown}"${nearest(unknown, known)}`;
}

/** HPD passes a score from 0 to 1 at a half. `above=` sets a strict bound in its place. */
export const SCORED = {
  takesNamed: true,
  validate: (expression: Expression): string | undefined =>
    problemOfKeys(expression, ['above']) ?? problemOfNumbers([namedArgument(expression, 'above')]),
};

export function scorePasses(score: number, expression: Expression): boolean {
  const above = numberOfArgument(namedArgument(expression, 'above'));
  return above === undefined ? score >= 0.5 : score > above;
}
