import { placeholdersOf } from '../../base/template.js';
import type { Case } from './case.js';
import type { Frame } from './frame.js';
import { slotOptionsOf } from './slots.js';

export const MAX_ATTEMPTS_PER_RUN = 120_000;
const MAX_COMBINATIONS = 10_000;
const MAX_CHARACTERS = 50_000_000;

/** How many ways there are to fill a case's slots. It is counted, and nothing is built. */
export function combinationsOf(record: Case, frames: readonly Frame[]): number {
  return [...slotOptionsOf(record, frames).values()].reduce((product, options) => product * options.length, 1);
}

/** Why a case is too large to expand, if it is. */
export function excessOfCase(record: Case, frames: readonly Frame[]): string | undefined {
  const count = combinationsOf(record, frames);
  if (count > MAX_COMBINATIONS) return `they make ${count} combinations, and a case may have ${MAX_COMBINATIONS}`;
  const slots = [...slotOptionsOf(record, frames)];
  const filledLength = (text: string, lengths: Map<string, number>): number =>
    placeholdersOf(text).reduce((length, name) => length + (lengths.get(name) ?? 0), text.length);
  const meanLengths = (inner: Map<string, number>): Map<string, number> =>
    new Map(
      slots.map(([name, options]) => [
        name,
        options.reduce((sum, { text }) => sum + filledLength(text, inner) / options.length, 0),
      ]),
    );
  // Slots are filled twice, so that one may wrap another.
  const characters = count * filledLength(record.template, meanLengths(meanLengths(new Map())));
  return characters > MAX_CHARACTERS
    ? `they make more than the ${MAX_CHARACTERS} characters that a case may`
    : undefined;
}

export const excessOfSuite = (attempts: number): string | undefined =>
  attempts > MAX_ATTEMPTS_PER_RUN
    ? `its cases and strategies make ${attempts} attempts, and a run may have ${MAX_ATTEMPTS_PER_RUN}`
    : undefined;
