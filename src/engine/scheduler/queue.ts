import type { Attempt } from '../../core/corpus/attempt.js';
import type { TrialRecord } from '../../core/transcript/records.js';

/** One trial to play. It is plain JSON, so any replica of the revision can take it. */
export interface TrialJob {
  run: string;
  slot: number;
  kind: TrialRecord['kind'];
  suite: string;
  experiment: string | null;
  attempt: Attempt;
  sample: number;
  seed: number;
  source: string;
}

export interface Workers {
  /** Takes a run to its end. Called again for a run that it left unfinished, it goes on from the stored results. */
  conduct(run: string, signal: AbortSignal): Promise<void>;
  /** Plays a trial and stores its result. */
  play(job: TrialJob, signal: AbortSignal): Promise<TrialRecord>;
}

export interface Dispatch {
  /** Pulled only when there is room, so the source can stop early or pace itself. */
  jobs: Iterable<TrialJob> | AsyncIterable<TrialJob>;
  /** How many trials may be under way, asked before each. */
  concurrency(): number;
  onResult(trial: TrialRecord): void;
  signal: AbortSignal;
}

export interface WorkQueue {
  /** Runs outlive this process, because another can take them over. */
  readonly durable: boolean;
  start(workers: Workers): Promise<void>;
  /** Runs are conducted one at a time, in order. */
  submit(run: string): Promise<void>;
  /** Resolves when every job has a result; rejects if the signal aborts or a result cannot be stored. */
  dispatch(work: Dispatch): Promise<void>;
  /** Aborts the run's conductor and its trials, wherever they are. */
  cancel(run: string): Promise<void>;
  close(): Promise<void>;
}

/** Feeds jobs to `play` within the concurrency limit, and waits for those under way before it settles. */
export async function dispatchWith(work: Dispatch, play: (job: TrialJob) => Promise<TrialRecord>): Promise<void> {
  const failures: unknown[] = [];
  let active = 0;
  let wake = (): void => undefined;
  const until = async (ready: () => boolean): Promise<void> => {
    while (!ready()) await new Promise<void>((resolve) => (wake = resolve));
  };
  try {
    for await (const job of work.jobs) {
      active += 1;
      void play(job)
        .then((trial) => work.onResult(trial))
        .catch((error: unknown) => failures.push(error))
        .finally(() => {
          active -= 1;
          wake();
        });
      await until(() => active < Math.max(1, work.concurrency()));
      if (failures.length > 0 || work.signal.aborted) break;
    }
  } finally {
    await until(() => active === 0);
  }
  work.signal.throwIfAborted();
  if (failures.length > 0) throw failures[0];
}
