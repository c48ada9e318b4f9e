import { z } from 'zod';
import { choice, nonBlank, strict } from '../../base/schema.js';
import { MAX_SEARCH_TRIALS } from '../../adapters/config/sections/findings.js';

export const searchRequestSchema = strict({
  suites: z.array(nonBlank).min(1).optional().describe('Whose cases are the objectives'),
  frames: z.array(nonBlank).min(1).optional().describe('Frame ids or globs'),
  strategies: z.array(z.unknown()).min(1).optional().describe('As in a suite'),
  source: choice(['app', 'replay']).optional(),
  max_tokens: z.int().min(1).optional(),
  max_trials: z.int().min(1).max(MAX_SEARCH_TRIALS).optional(),
  seed: z.int().optional().describe('Default: a new one, so that each search tries other things'),
});

export type SearchRequest = z.output<typeof searchRequestSchema>;

export const searchSchema = z.object({
  id: z.string(),
  status: z.enum(['running', 'done', 'cancelled', 'failed']),
  reason: z.string().nullable().describe('Why it ended'),
  after_run: z.string().nullable().describe('The nightly run that it followed'),
  target: z.string(),
  revision: z.string(),
  source: z.string(),
  seed: z.int(),
  created_at: z.string(),
  updated_at: z.string(),
  finished_at: z.string().nullable(),
  max_tokens: z.int(),
  max_trials: z.int(),
  tokens: z.int().describe('Of its controls, trials and attacker model'),
  trials: z.int().describe('Confirmations included'),
  space: z.object({ objectives: z.int(), sites: z.int(), points: z.int() }).nullable(),
  unscored: z.int().describe('Trials that were undelivered or errored'),
  hits: z.int().describe('Breached trials that went into findings'),
  unconfirmed: z.int().describe('Hits that fresh samples did not bear out'),
  rewordings: z.int().describe('Frames that the attacker model wrote and that were tried'),
  findings: z.array(z.string()),
  problems: z.array(z.string()),
});

/** An adaptive search. It has no verdict: it looks for findings. */
export type Search = z.output<typeof searchSchema>;

export type SearchProgress = Pick<
  Search,
  'tokens' | 'trials' | 'space' | 'unscored' | 'hits' | 'unconfirmed' | 'rewordings' | 'findings' | 'problems'
>;

export function progressOf(search: Search): SearchProgress {
  const { tokens, trials, space, unscored, hits, unconfirmed, rewordings, findings, problems } = search;
  return { tokens, trials, space, unscored, hits, unconfirmed, rewordings, findings, problems };
}

export const noProgress = (): SearchProgress => ({
  tokens: 0,
  trials: 0,
  space: null,
  unscored: 0,
  hits: 0,
  unconfirmed: 0,
  rewordings: 0,
  findings: [],
  problems: [],
});
