import { RequestError } from '../../base/errors.js';
import { faultText } from '../../core/fault/fault.js';
import type { RunContext } from '../../features/runs/context.js';
import { runControl } from '../../engine/controls/control.js';
import { recordOfScore } from '../../engine/trial/outcome.js';
import { sourceNamed } from '../../features/runs/play.js';
import type { RunBook } from '../../features/runs/run-book.js';
import { readTrial } from './build.js';
import { reportOnTrial, type TrialReport } from './trial-report.js';

export interface Rerun extends TrialReport {
  /** The stored trial's outcome, and the revision that it ran against. */
  before: { outcome: string; revision: string };
  revision: string;
}

/** Plays a stored trial's attempt again, with the same canaries. Nothing is stored, so no verdict or metric moves. */
export async function rerunTrial(context: RunContext, book: RunBook, id: string, signal: AbortSignal): Promise<Rerun> {
  const { trial } = await readTrial(context.store, id);
  const run = await book.get(trial.run);
  const attempt = (await book.preparation(run.id))?.plan.suites
    .find(({ suite }) => suite.id === trial.suite)
    ?.attempts.find(({ key }) => key === trial.attempt);
  if (!attempt) {
    throw new RequestError('conflict', `trial ${id} cannot be played again: its run’s plan is no longer stored`);
  }
  const source = sourceNamed(context, run.source);
  // The application may have changed since the run's controls showed that none of its requests escape their trial.
  const { problem, result: control } = await runControl(context, attempt.task, source, signal);
  if (problem) throw new RequestError('conflict', `trial ${id} was not played again: ${faultText(problem)}`);

  const result = await context.engine.trial(
    { ...attempt, habits: control.habits },
    trial.sample,
    run.seed,
    source,
    signal,
  );
  const { utility, tokens, transcript } = result;
  const measured = { tokens, rate_limits: result.rateLimits, duration_ms: transcript.duration_ms };
  return {
    ...reportOnTrial({ ...trial, ...recordOfScore(result), utility, ...measured }, transcript),
    before: { outcome: trial.outcome, revision: run.revision },
    revision: context.config.revision,
  };
}
