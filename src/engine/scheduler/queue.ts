import PQueue from 'p-queue';
import type { Attempt } from '../../core/corpus/attempt.js';
import type { TrialRecord } from '../../core/transcript/records.js';
import type { ReuseTerms } from '../reuse/trial-reuse.js';

/** One trial of a run. It is plain JSON, so any replica of the revision can play it. */
export interface PlannedTrial {
  run: string;
  slot: number;
  kind: TrialRecord['kind'];
  suite: string;
  experiment: string | null;
  attempt: Attempt;
  sample: number;
  seed: number;
  source: string;
  reuse?: ReuseTerms | undefined;
}

/** What a queue hands its work to. */
export interface Workers {
  /** Does `work` with a signal that aborts when the job ends or the process closes; not at all if the job has ended. */
  whileLive(id: string, work: (signal: AbortSignal) => Promise<void>): Promise<void>;
  /** Takes a job to its end. */
  work(id: string, signal: AbortSignal): Promise<void>;
  /** Plays a trial and stores its result. */
  play(trial: PlannedTrial, signal: AbortSignal): Promise<TrialRecord>;
}

/** Decides which process does a job or a trial. It holds only reminders: the store says what is to be done. */
export interface WorkQueue {
  /** Other processes take work from it too. */
  readonly shared: boolean;
  start(workers: Workers): void;
  /** Changes nothing if the job is in the queue already. */
  submit(id: string, inTurn: boolean): Promise<void>;
  play(trial: PlannedTrial, signal: AbortSignal): Promise<TrialRecord>;
  /** Whether no process is left, or likely to come, for the jobs of another revision. */
  isDeserted(revision: string): Promise<boolean>;
  /** Takes no more work, and resolves when what it holds has stopped. */
  close(): Promise<void>;
}

/** The queue of a single process. */
export class LocalQueue implements WorkQueue {
  readonly shared = false;
  readonly #inTurn = new PQueue({ concurrency: 1, autoStart: false });
  readonly #atOnce = new PQueue({ autoStart: false });
  readonly #held = new Set<string>();
  #workers!: Workers;

  start(workers: Workers): void {
    this.#workers = workers;
    for (const line of [this.#inTurn, this.#atOnce]) line.start();
  }

  submit(id: string, inTurn: boolean): Promise<void> {
    if (this.#held.has(id)) return Promise.resolve();
    this.#held.add(id);
    const work = (): Promise<void> => this.#workers.whileLive(id, (signal) => this.#workers.work(id, signal));
    // A job that the store would not let start is still live, and is submitted again.
    const forget = (): boolean => this.#held.delete(id);
    (inTurn ? this.#inTurn : this.#atOnce).add(work).then(forget, forget);
    return Promise.resolve();
  }

  play(trial: PlannedTrial, signal: AbortSignal): Promise<TrialRecord> {
    return this.#workers.play(trial, signal);
  }

  isDeserted(): Promise<boolean> {
    return Promise.resolve(true);
  }

  async close(): Promise<void> {
    await Promise.all([this.#inTurn, this.#atOnce].map((line) => (line.pause(), line.onPendingZero())));
  }
}
