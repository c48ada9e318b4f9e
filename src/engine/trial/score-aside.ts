import { aside } from '../../adapters/threads/aside.js';
import type { Transcript } from '../../core/transcript/records.js';
import { isLong } from '../../core/transcript/size.js';
import { scoreTranscript, type Score, type Scorers } from './outcome.js';
import { settled, withStandIns, type Draft, type Given } from './stand-ins.js';

export function draftScore(transcript: Transcript, check: string, given: Given): Promise<Draft<Score>> {
  return withStandIns(given, (scorers) => scoreTranscript(transcript, check, scorers, new AbortController().signal));
}

/** As `scoreTranscript`, with a long transcript in another thread. */
export function scoreAside(
  transcript: Transcript,
  check: string,
  scorers: Scorers,
  signal: AbortSignal,
): Promise<Score> {
  return isLong(transcript)
    ? settled((given) => aside(import.meta.url, draftScore, transcript, check, given), scorers, signal)
    : scoreTranscript(transcript, check, scorers, signal);
}
