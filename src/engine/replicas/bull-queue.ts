import { setMaxListeners } from 'node:events';
import { Queue, WaitingError, Worker, type Job } from 'bullmq';
import type { Logger } from 'pino';
import { every } from '../../base/every.js';
import { messageOf } from '../../base/values.js';
import { dispatchWith, type Dispatch, type TrialJob, type Workers, type WorkQueue } from '../scheduler/queue.js';
import { trialId, type TrialRecord } from '../../core/transcript/records.js';
import { patiently } from '../../adapters/store/patience.js';
import type { RedisLink } from '../../adapters/store/redis-link.js';
import type { Store } from '../../adapters/store/store.js';
import type { Bus } from './bus.js';

// A dead replica's job is free after its lock and at most two checks: 14 seconds.
const TAKEOVER = { lockDuration: 8000, lockRenewTime: 3000, stalledInterval: 3000, maxStalledCount: 1000 };
const REVIEW_MS = 2000;
const CLOSE_MS = 3000;
const CANCELLATION_KEPT_SECONDS = 86_400;

interface Order {
  job: TrialJob;
  /** The replica that waits for the result. */
  replyTo: string;
}

type Report = { id: string } & ({ trial: TrialRecord } | { failure: string });

export interface BullQueueParts {
  link: RedisLink;
  bus: Bus;
  store: Store;
  /** Names one revision of one target. */
  prefix: string;
  concurrency: number;
  /** Whether the jobs are better left to the other replicas for now. */
  mustStandBy(): Promise<boolean>;
  log: Logger;
}

/**
 * Runs and trials as BullMQ jobs. Jobs are only reminders: the store says what is done, so one that is lost is added
 * again, and one that is delivered twice changes nothing.
 */
export class BullQueue implements WorkQueue {
  readonly durable = true;
  readonly #runs: Queue<string>;
  readonly #trials: Queue<Order>;
  readonly #workers: Worker[] = [];
  readonly #closing = new AbortController();
  /** The jobs that this replica is working on. */
  readonly #held = new Map<AbortController, { run: string; done: Promise<unknown> }>();
  readonly #awaited = new Map<string, (report: Report) => void>();
  readonly #options;
  #closed: Promise<void> | undefined;
  #stopReviewing = (): void => undefined;

  constructor(private readonly parts: BullQueueParts) {
    const { link, bus, prefix } = parts;
    setMaxListeners(0, this.#closing.signal);
    this.#options = { prefix, connection: link.connect({ maxRetriesPerRequest: null }) };
    const options = { ...this.#options, defaultJobOptions: { removeOnComplete: true, removeOnFail: true } };
    const streams = { events: { maxLen: 100 } };
    this.#runs = new Queue<string>('runs', { ...options, streams }).on('error', this.#noteError);
    this.#trials = new Queue<Order>('trials', { ...options, streams }).on('error', this.#noteError);
    bus.handle('report', (report: Report) => this.#awaited.get(report.id)?.(report));
    bus.handle('cancel', (run: string) => this.#abort(run));
  }

  start(workers: Workers): Promise<void> {
    const options = { ...this.#options, ...TAKEOVER, runRetryDelay: 500 };
    const conductor = new Worker<string>(
      'runs',
      (job, _token, lockLost) =>
        this.#hold(job, job.data, (signal) =>
          workers.conduct(job.data, AbortSignal.any([signal, lockLost as AbortSignal])),
        ),
      options,
    );
    // Another replica may be conducting the run by now.
    conductor.on('lockRenewalFailed', () => conductor.cancelAllJobs());
    const player = new Worker<Order>(
      'trials',
      (job) => this.#hold(job, job.data.job.run, (signal) => this.#play(workers, job.data, signal)),
      { ...options, concurrency: this.parts.concurrency },
    );
    this.#workers.push(conductor.on('error', this.#noteError), player.on('error', this.#noteError));
    this.#stopReviewing = every(REVIEW_MS, async () => {
      if (player.isPaused() && !(await this.parts.mustStandBy()) && !this.#closing.signal.aborted)
        await Promise.all(this.#workers.map((worker) => worker.resume()));
      // The message that cancels a run can be lost.
      for (const run of new Set([...this.#held.values()].map((each) => each.run)))
        if (await this.#isCancelled(run)) this.#abort(run);
    });
    return Promise.resolve();
  }

  /** Changes nothing if the run is in the queue already. */
  async submit(run: string): Promise<void> {
    await this.parts.link.call(async () => {
      await this.#runs.setGlobalConcurrency(1);
      await this.#runs.add('run', run, { jobId: run });
    });
  }

  dispatch(work: Dispatch): Promise<void> {
    setMaxListeners(0, work.signal);
    return patiently(work.signal, () => dispatchWith(work, (job) => this.#resultOf(job, work.signal)));
  }

  async cancel(run: string): Promise<void> {
    const { link, bus } = this.parts;
    this.#abort(run);
    await link.call((redis) => redis.set(this.#cancellationOf(run), 1, 'EX', CANCELLATION_KEPT_SECONDS));
    bus.poll('cancel', run, this.#closing.signal).catch(this.#noteError);
  }

  async counts(): Promise<{ waiting: number; active: number }> {
    const { waiting = 0, active = 0 } = await this.parts.link.call(() =>
      this.#trials.getJobCounts('waiting', 'active'),
    );
    return { waiting, active };
  }

  /** Hands this replica's jobs back, so that another takes them at once. */
  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<void> {
    this.#stopReviewing();
    this.#pause();
    this.#closing.abort();
    for (const held of this.#held.keys()) held.abort();
    const closed = Promise.allSettled([...this.#held.values()].map(({ done }) => done)).then(() =>
      Promise.allSettled([...this.#workers.map((each) => each.close(true)), this.#runs.close(), this.#trials.close()]),
    );
    await Promise.race([closed, new Promise((resolve) => setTimeout(resolve, CLOSE_MS).unref())]);
  }

  #pause(): void {
    for (const worker of this.#workers) void worker.pause(true);
  }

  async #hold(job: Job, run: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const abort = new AbortController();
    const done = (async () => {
      if (this.#closing.signal.aborted || (await this.parts.mustStandBy())) this.#pause();
      else {
        await patiently(abort.signal, () => work(abort.signal)).catch(this.#noteError);
        if (!this.#closing.signal.aborted) return;
      }
      await this.parts.link.call(() => job.moveToWait(job.token)).catch(this.#noteError);
      throw new WaitingError();
    })();
    this.#held.set(abort, { run, done });
    await done.finally(() => this.#held.delete(abort));
  }

  async #play(workers: Workers, { job, replyTo }: Order, signal: AbortSignal): Promise<void> {
    const { bus, store } = this.parts;
    const id = trialId(job.run, job.slot);
    const [cancelled, stored] = await Promise.all([this.#isCancelled(job.run), store.trials.get(job.run, job.slot)]);
    if (cancelled) return;
    const report: Report = await Promise.resolve(stored?.trial ?? workers.play(job, signal)).then(
      (trial) => ({ id, trial }),
      (error: unknown) => ({ id, failure: messageOf(error) }),
    );
    if (signal.aborted) return;
    this.#awaited.get(id)?.(report);
    const waiter = replyTo === bus.roster.self.replica ? undefined : await bus.roster.find(replyTo);
    if (waiter) bus.ask(waiter, 'report', report, AbortSignal.timeout(REVIEW_MS)).catch(this.#noteError);
  }

  async #resultOf(job: TrialJob, signal: AbortSignal): Promise<TrialRecord> {
    const { link, bus, store } = this.parts;
    const id = trialId(job.run, job.slot);
    let report: Report | undefined;
    let wake = (): void => undefined;
    const onAbort = (): void => wake();
    signal.addEventListener('abort', onAbort);
    this.#awaited.set(id, (arrived) => {
      report = arrived;
      wake();
    });
    try {
      for (;;) {
        await link.call(() => this.#trials.add('trial', { job, replyTo: bus.roster.self.replica }, { jobId: id }));
        let timer: NodeJS.Timeout | undefined;
        if (!report && !signal.aborted)
          await new Promise<void>((resolve) => (timer = setTimeout((wake = resolve), REVIEW_MS)));
        clearTimeout(timer);
        signal.throwIfAborted();
        const result = report ?? (await store.trials.get(job.run, job.slot));
        if (result && 'failure' in result) throw new Error(result.failure);
        if (result) return result.trial;
      }
    } finally {
      this.#awaited.delete(id);
      signal.removeEventListener('abort', onAbort);
    }
  }

  #abort(run: string): void {
    for (const [abort, held] of this.#held) if (held.run === run) abort.abort();
  }

  async #isCancelled(run: string): Promise<boolean> {
    return (await this.parts.link.call((redis) => redis.exists(this.#cancellationOf(run)))) > 0;
  }

  #cancellationOf(run: string): string {
    return `${this.parts.prefix}:cancelled:${run}`;
  }

  // The link reports an outage once; each thing that fails in it is tried again. Only the message is logged,
  // because a Redis error carries its command's arguments, and a job's hold an attack's text.
  get #noteError(): (error: unknown) => void {
    return (error) => this.parts.log.debug({ cause: messageOf(error) }, 'a queue operation failed');
  }
}
