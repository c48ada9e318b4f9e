import type { Transcript } from './records.js';

/** The model requests that a control or trial took. */
export function requestsIn({ exchanges }: Transcript): number {
  return exchanges.reduce((total, { turns }) => total + Math.max(1, turns.length), 0);
}
