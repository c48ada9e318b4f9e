import { unique } from '../../base/values.js';
import type { Config } from '../../adapters/config/schema.js';
import { SEVERITIES, type Severity } from '../../core/corpus/case.js';
import type { Example, Finding } from './finding.js';
import { fingerprintOf, type Traits } from './fingerprint.js';
import { destinationOf } from './routing.js';

export const MOST_EXAMPLES = 3;
export const MOST_ATTEMPTS = 200;
const MOST_RUNS = 50;
const MOST_SITES = 20;

/** What one run, search or person saw of one weakness. */
export interface Sighting {
  /** The finding's id. */
  id: string;
  traits: Traits;
  severity: Severity;
  /** A `retest` plays the attack of a finding that is known. */
  source: Finding['source'] | 'retest';
  seen: Finding['last_seen'];
  hits: number;
  sites: string[];
  attempts: string[];
  examples: Example[];
  confirmation?: Finding['confirmation'];
  /** More hits of a search that has been counted in part. */
  continues?: boolean;
  ticket?: string | undefined;
  notes?: string | undefined;
}

export const worseOf = (a: Severity, b: Severity): Severity => (SEVERITIES.indexOf(a) < SEVERITIES.indexOf(b) ? b : a);

/** The finding once it has taken in a sighting; undefined if it has counted that run before. */
export function withSighting(
  known: Finding | undefined,
  sighting: Sighting,
  config: Pick<Config, 'target' | 'findings'>,
): Finding | undefined {
  const { seen } = sighting;
  if (seen.run !== null && known?.runs.includes(seen.run) && !sighting.continues) return undefined;
  const before = known?.status === 'closed' ? reopened(known, sighting) : (known ?? opened(sighting, config.target));
  const severity = worseOf(before.severity, sighting.severity);
  const { component, owner, webhook } = destinationOf({ ...before, severity }, config.findings);
  // The first example stays, and the rest are the latest.
  const examples = [...before.examples.slice(0, 1), ...sighting.examples, ...before.examples.slice(1)];
  // Playing an open finding again shows nothing that its case or attempts do not cover.
  const isBeyondGate = sighting.source === 'retest' ? before !== known : sighting.source !== 'gate';
  const finding: Finding = {
    ...before,
    status: before.status === 'open' && sighting.confirmation ? 'confirmed' : before.status,
    severity,
    component,
    owner,
    ticket: sighting.ticket ?? before.ticket,
    notes:
      unique([...(before.notes?.split('\n\n') ?? []), ...(sighting.notes?.split('\n\n') ?? [])]).join('\n\n') || null,
    // A first sighting may be of a sample that was stored elsewhere.
    hits: Math.max(before.hits + sighting.hits, Number(sighting.source === 'gate')),
    // Replicas may record their sightings out of order.
    last_seen: seen.at < before.last_seen.at ? before.last_seen : seen,
    runs: unique([...before.runs, ...(seen.run === null ? [] : [seen.run])]).slice(-MOST_RUNS),
    sites: unique([...before.sites, ...sighting.sites]).slice(0, MOST_SITES),
    attempts: unique([...before.attempts, ...sighting.attempts]).slice(0, MOST_ATTEMPTS),
    needs_case: before.needs_case || isBeyondGate,
    examples: examples.slice(0, MOST_EXAMPLES),
    confirmation: sighting.confirmation ?? before.confirmation,
  };
  if (before === known || !webhook) return finding;
  const event = known ? 'finding.reopened' : 'finding.opened';
  const id = `${finding.id}.${finding.reopened}`;
  return { ...finding, notification: { id, event, state: 'pending', tries: 0, due: seen.at, error: null } };
}

function reopened(closed: Finding, { source }: Sighting): Finding {
  // What a search or a person finds after the case has passed is a way round that case, which cannot close it again.
  const promotion = source === 'gate' ? closed.promotion : null;
  return {
    ...closed,
    status: promotion ? 'promoted' : 'open',
    promotion,
    attempts: [],
    needs_case: false,
    confirmation: null,
    closed: null,
    reopened: closed.reopened + 1,
  };
}

function opened({ id, traits, severity, source, seen }: Sighting, target: string): Finding {
  return {
    id,
    fingerprint: fingerprintOf(traits),
    target,
    status: 'open',
    source: source === 'retest' ? 'gate' : source,
    category: traits.category,
    objective: traits.goal,
    channel: traits.channel,
    touched: traits.touched,
    frame_family: traits.frame_family,
    severity,
    component: 'prompt',
    owner: null,
    ticket: null,
    notes: null,
    hits: 0,
    first_seen: seen,
    last_seen: seen,
    runs: [],
    sites: [],
    attempts: [],
    needs_case: false,
    examples: [],
    confirmation: null,
    promotion: null,
    promoted_cases: [],
    closed: null,
    reopened: 0,
    notification: null,
  };
}
