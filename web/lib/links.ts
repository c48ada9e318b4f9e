import type { Links, TrialFilter } from '../views/links.js';
import { queryOf, url } from './api.js';

/** Every address on the page is made here, from an id. None is ever taken from data. */
export const links = {
  runs: (cursor?: string): string => `#/${queryOf({ cursor })}`,
  run: (id: string): string => url`#/runs/${id}`,
  trials: (run: string, filter: TrialFilter = {}): string => url`#/runs/${run}/trials` + queryOf(filter),
  /** It carries the filter of the list that it is opened from, for the way back. */
  trial: (id: string, filter: TrialFilter = {}): string => url`#/trials/${id}` + queryOf(filter),
  experiments: (): string => '#/experiments',
  experiment: (id: string): string => url`#/experiments/${id}`,
  findings: (filter: Record<string, string> = {}): string => `#/findings${queryOf(filter)}`,
  finding: (id: string, filter: Record<string, string> = {}): string => url`#/findings/${id}` + queryOf(filter),
} satisfies Links & Record<string, unknown>;
