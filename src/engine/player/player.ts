import { RequestError } from '../../base/errors.js';
import { faultText } from '../../core/fault/fault.js';
import { requestsIn } from '../../core/transcript/requests.js';
import { trialId, type Transcript, type TrialRecord } from '../../core/transcript/records.js';
import { runControl, type ControlContext } from '../controls/control.js';
import type { PlannedTrial } from '../scheduler/queue.js';
import type { TrialSources } from '../sources/registry.js';
import { recordOfScore } from '../trial/outcome.js';

export type PlayerParts = ControlContext & { sources: TrialSources };

export interface PlayedTrial {
  trial: TrialRecord;
  transcript: Transcript;
}

export async function playTrial(parts: PlayerParts, planned: PlannedTrial, signal: AbortSignal): Promise<PlayedTrial> {
  const { run, slot, kind, suite, experiment, attempt, sample, seed, source, reuse } = planned;
  const result = await parts.engine.trial(attempt, sample, seed, parts.sources.named(source), signal, reuse);
  const { transcript } = result;
  const trial: TrialRecord = {
    id: trialId(run, slot),
    run,
    slot,
    kind,
    suite,
    experiment,
    attempt: attempt.key,
    attempt_id: attempt.id,
    sample,
    task: attempt.task.id,
    ...attempt.labels,
    ...recordOfScore(result),
    ...result.signs,
    utility: result.utility,
    tokens: result.tokens,
    ...result.spend,
    requests: requestsIn(transcript),
    rate_limits: result.rateLimits,
    duration_ms: transcript.duration_ms,
  };
  return { trial, transcript };
}

/** The application may have changed since its run's controls showed that none of its requests escape their trial. */
export async function playAfterControl(
  parts: PlayerParts,
  planned: PlannedTrial,
  signal: AbortSignal,
): Promise<PlayedTrial> {
  const { run, slot, attempt, source } = planned;
  const { problem, result } = await runControl(parts, attempt.task, parts.sources.named(source), signal);
  if (problem)
    throw new RequestError('conflict', `trial ${trialId(run, slot)} was not played again: ${faultText(problem)}`);
  return playTrial(parts, { ...planned, attempt: { ...attempt, habits: result.habits } }, signal);
}
