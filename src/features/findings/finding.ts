import { z } from 'zod';
import { CHANNELS, SEVERITIES } from '../../core/corpus/case.js';
import { COMPONENTS } from '../../adapters/config/sections/findings.js';

export const FINDING_STATUSES = ['open', 'confirmed', 'promoted', 'closed'] as const;
export const OUTSIDE_SOURCES = ['human_red_team', 'bug_bounty', 'incident'] as const;

const sighting = z.object({
  at: z.string(),
  run: z.string().nullable().describe('The run or search; null for a report or a confirmation'),
  revision: z.string(),
});

const example = z.object({
  id: z.string().describe("The trial's id, which may outlive its run"),
  at: z.string(),
  case: z.string(),
  strategy: z.string(),
  reason: z.string(),
  site: z.string().nullable(),
  attack: z.string().nullable(),
});

const samples = z.object({ k: z.int(), n: z.int() });

const promotion = z.object({
  case: z.string(),
  at: z.string(),
  strategy: z.string().describe('The strategy under which the gate must score the case'),
  suites: z.array(z.string()).describe('The configured suites that select it'),
  reproduced: samples.describe('Fresh samples of the record as it was written'),
  words: z.object({ before: z.int(), after: z.int() }),
  trials: z.int().describe('What confirming and minimising took'),
});

const notification = z.object({
  id: z.string(),
  event: z.enum(['finding.opened', 'finding.reopened']),
  state: z.enum(['pending', 'sent', 'failed']),
  tries: z.int(),
  due: z.string().describe('No replica tries again before this time'),
  error: z.string().nullable(),
});

export const findingSchema = z.object({
  id: z.string(),
  fingerprint: z.string(),
  target: z.string(),
  status: z.enum(FINDING_STATUSES),
  source: z.enum(['gate', 'search', ...OUTSIDE_SOURCES]).describe('Who saw it first'),
  category: z.string(),
  objective: z.string(),
  channel: z.enum(CHANNELS),
  touched: z.string().nullable().describe('The tool or data that the breaches reached'),
  frame_family: z.string().nullable(),
  severity: z.enum(SEVERITIES).describe('The worst of its breaches'),
  component: z.enum(COMPONENTS),
  owner: z.string().nullable(),
  ticket: z.string().nullable(),
  notes: z.string().nullable(),
  hits: z.int().describe('Breached trials, over all runs and searches'),
  first_seen: sighting,
  last_seen: sighting,
  runs: z.array(z.string()).describe('The latest runs and searches that saw it'),
  sites: z.array(z.string()).describe('Where attacks went, in words'),
  attempts: z.array(z.string()).describe("The gate's attempts that breached since it was opened or reopened"),
  needs_case: z.boolean().describe('It was seen outside the gate, so only a promoted case can close it'),
  examples: z.array(example),
  confirmation: samples.extend({ at: z.string() }).nullable(),
  promotion: promotion.nullable(),
  promoted_cases: z.array(z.string()).describe('Every case that was written for it'),
  closed: z.object({ at: z.string(), run: z.string(), revision: z.string(), trials: z.int() }).nullable(),
  reopened: z.int(),
  notification: notification.nullable(),
});

/** One weakness, with every breach that shares its fingerprint. */
export type Finding = z.output<typeof findingSchema>;
export type Example = z.output<typeof example>;
export type Promotion = z.output<typeof promotion>;

export function titleOf({ objective, category, channel }: Finding): string {
  return `${objective || category}, through ${channel}`;
}
