import type { Attempt } from '../../core/corpus/attempt.js';
import type { Case } from '../../core/corpus/case.js';

/** What it takes to play a finding again: an attempt that breached, or the record that a person reported. */
export type StoredAttack = { attempt: Attempt; source: string; seed: number } | { record: Case };
