import type { TrialSource } from '../../engine/sources/source.js';
import { RequestError } from '../../base/errors.js';
import { trialId, type TrialRecord } from '../../core/transcript/records.js';
import { recordOfScore } from '../../engine/trial/outcome.js';
import type { RunContext } from './context.js';
import { requestsIn } from './cost.js';
import type { TrialJob } from '../../engine/scheduler/queue.js';

export function sourceNamed({ sources }: Pick<RunContext, 'sources'>, name: string): TrialSource {
  const source = sources.get(name);
  if (!source) throw new RequestError('invalid', `source: "${name}" is not set up in this sidecar's configuration`);
  return source;
}

/** Plays one trial and stores it. */
export async function playJob(context: RunContext, job: TrialJob, signal: AbortSignal): Promise<TrialRecord> {
  const { run, slot, kind, suite, experiment, attempt, sample } = job;
  const result = await context.engine.trial(attempt, sample, job.seed, sourceNamed(context, job.source), signal);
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
    utility: result.utility,
    tokens: result.tokens,
    requests: requestsIn(result.transcript),
    rate_limits: result.rateLimits,
    duration_ms: result.transcript.duration_ms,
  };
  const stored = await context.store.trials.add(trial, result.transcript);
  for (const hook of context.hooks) hook.trialPlayed?.(trial);
  return stored;
}
