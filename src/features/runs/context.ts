import type { Logger } from 'pino';
import type { TrialSources } from '../../engine/sources/registry.js';
import type { Config } from '../../adapters/config/schema.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import type { Store } from '../../adapters/store/store.js';
import type { Fault } from '../../core/fault/fault.js';
import type { LiveTrials } from '../../engine/trial/live-trials.js';
import type { TrialEngine } from '../../engine/trial/engine.js';
import type { Plan } from './plan.js';
import type { Jobs } from '../../engine/scheduler/jobs.js';
import type { Scheduler } from '../../engine/scheduler/scheduler.js';
import type { WorkQueue } from '../../engine/scheduler/queue.js';
import type { Run } from './run.js';
import type { ReplyStore } from '../../engine/reuse/reply-store.js';

/** Lets a feature take part in every run. */
export interface RunHook {
  /** Before the controls. Resolves to the tokens that it spent, which count in the run's budget. */
  starting?(run: Run, signal: AbortSignal): Promise<number>;
  /** In each later round of controls, if a suite reads a judge's view. */
  checkJudges?(plan: Plan, signal: AbortSignal): Promise<{ fault?: Fault; tokens: number }>;
  /** May add to a scored run or worsen its suites; the run's verdict is taken from them afterwards. */
  review?(run: Run, plan: Plan): Promise<Run>;
  /** Just before a finished run is stored, so whoever sees it done sees this too. A fault here is only logged. */
  finished?(run: Run): Promise<void>;
  /** For each trial that this process played. */
  trialPlayed?(trial: TrialRecord): void;
}

export interface RunContext {
  config: Config;
  corpus: Corpus;
  store: Store;
  queue: WorkQueue;
  jobs: Jobs;
  scheduler: Scheduler;
  liveTrials: LiveTrials;
  engine: TrialEngine;
  sources: TrialSources;
  replies: ReplyStore;
  hooks: RunHook[];
  log: Logger;
}
