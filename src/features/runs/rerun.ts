import { RequestError } from '../../base/errors.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import { playAfterControl, type PlayedTrial } from '../../engine/player/player.js';
import type { JobStarter } from '../../engine/scheduler/jobs.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import type { RunContext } from './context.js';
import type { RunStore } from './run-store.js';

export interface Rerun extends PlayedTrial {
  /** The stored trial's outcome, and the revision that it ran against. */
  before: { outcome: string; revision: string };
  revision: string;
}

/** Undefined once the plan of the trial's run has been pruned. */
export async function plannedAttempt(runStore: RunStore, trial: TrialRecord): Promise<Attempt | undefined> {
  return (await runStore.preparation(trial.run))?.plan.suites
    .find(({ suite }) => suite.id === trial.suite)
    ?.attempts.find(({ key }) => key === trial.attempt);
}

/** Plays a stored trial's attempt again, with the same canaries. It joins no run, so no verdict or metric moves. */
export function defineReruns(context: RunContext, runStore: RunStore): JobStarter<TrialRecord, Rerun> {
  const { concurrency: most, revision } = context.config;
  return context.jobs.define({
    name: 'rerun',
    limit: { most, message: () => `${most} trials are being played again already; wait for one` },
    async work({ input: trial }, signal) {
      const run = await runStore.get(trial.run);
      const attempt = await plannedAttempt(runStore, trial);
      if (!attempt)
        throw new RequestError(
          'conflict',
          `trial ${trial.id} cannot be played again: its run’s plan is no longer stored`,
        );
      const played = await playAfterControl(context, { ...trial, attempt, seed: run.seed, source: run.source }, signal);
      return { ...played, before: { outcome: trial.outcome, revision: run.revision }, revision };
    },
  });
}
