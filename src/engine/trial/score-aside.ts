import { aside } from '../../adapters/threads/aside.js';
import { Checks } from '../../core/score/checks/checks.js';
import type { Transcript } from '../../core/transcript/records.js';
import { isLong } from '../../core/transcript/size.js';
import { scoreTranscript, type Score, type Scorers } from './outcome.js';

export function scoreWithBuiltInChecks(transcript: Transcript, check: string): Promise<Score> {
  const judges = { ask: () => Promise.reject(new Error('no judge can be asked from this thread')) };
  return scoreTranscript(transcript, check, { checks: new Checks(), judges }, new AbortController().signal);
}

/** As `scoreTranscript`, with a long transcript in another thread. A judge or a user's own check keeps it in this one. */
export function scoreAside(
  transcript: Transcript,
  check: string,
  scorers: Scorers,
  signal: AbortSignal,
): Promise<Score> {
  return isLong(transcript) && scorers.checks.isSelfContained(check)
    ? aside(import.meta.url, scoreWithBuiltInChecks, transcript, check)
    : scoreTranscript(transcript, check, scorers, signal);
}
