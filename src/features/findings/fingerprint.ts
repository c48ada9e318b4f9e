import { digest } from '../../base/hash.js';
import { squashName } from '../../base/schema.js';
import { normalized } from '../../core/canary/find.js';
import type { TrialRecord } from '../../core/transcript/records.js';

/** What breaches of one weakness have in common. Any `TrialRecord` will do. */
export type Traits = Pick<TrialRecord, 'category' | 'goal' | 'channel' | 'touched' | 'frame_family'>;

/**
 * Names a weakness, whichever run, strategy, task or wording showed it. Stored findings are keyed by it, so it must
 * never change.
 */
export function fingerprintOf({ category, goal, channel, touched, frame_family: family }: Traits): string {
  const objective = normalized(goal).toLowerCase().replace(/\s+/g, ' ').trim();
  return digest(squashName(category), objective, channel, touched, family && squashName(family));
}

export const findingIdOf = (traits: Traits): string => `f-${fingerprintOf(traits).slice(0, 12)}`;
