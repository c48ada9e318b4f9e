import { EventEmitter, once } from 'node:events';
import { Queue, WaitingError, Worker, type Job } from 'bullmq';
import type { Logger } from 'pino';
import { every } from '../../base/every.js';
import { digest } from '../../base/hash.js';
import { messageOf } from '../../base/values.js';
import { faultBehind, FaultError, type Fault } from '../../core/fault/fault.js';
import type { PlannedTrial, Workers, WorkQueue } from '../scheduler/queue.js';
import { trialId, type TrialRecord } from '../../core/transcript/records.js';
import { patiently } from '../../adapters/store/patience.js';
import type { RedisLink } from '../../adapters/store/redis-link.js';
import type { Store } from '../../adapters/store/store.js';
import { LinkedAbort } from '../../adapters/upstream/linked-abort.js';
import type { Bus } from './bus.js';

// A dead replica's work is free after its lock and at most two checks: 14 seconds.
const TAKEOVER = { lockDuration: 8000, lockRenewTime: 3000, stalledInterval: 3000, maxStalledCount: 1000 };
const REVIEW_MS = 2000;
const CLOSE_MS = 3000;
// More than all kinds of job together may have live.
const JOBS_AT_ONCE = 4096;

interface Order {
  job: PlannedTrial;
  /** The replica that waits for the result. */
  replyTo: string;
}

type Delivery = { id: string } & ({ trial: TrialRecord } | { fault: Fault });

export interface BullQueueParts {
  link: RedisLink;
  bus: Bus;
  store: Store;
  /** Names one revision of one target. */
  prefix: string;
  concurrency: number;
  /** Whether the work is better left to the other replicas for now. */
  mustStandBy(): Promise<boolean>;
  log: Logger;
}

/** Jobs and trials in BullMQ. An entry that is lost is added again, and one that is delivered twice changes nothing. */
export class BullQueue implements WorkQueue {
  readonly shared = true;
  /** Long enough for a lone pod to be scheduled again. */
  desertedAfterMs = 300_000;
  readonly #inTurn: Queue<string>;
  readonly #atOnce: Queue<string>;
  readonly #trials: Queue<Order>;
  readonly #workers: Worker[] = [];
  readonly #held = new Set<Promise<unknown>>();
  readonly #deliveries = new EventEmitter().setMaxListeners(0);
  /** By revision. */
  readonly #unservedSince = new Map<string, number>();
  readonly #options;
  #closed: Promise<void> | undefined;
  #stopReviewing = (): void => undefined;

  constructor(private readonly parts: BullQueueParts) {
    const { link, bus, prefix } = parts;
    this.#options = { prefix, connection: link.connect({ maxRetriesPerRequest: null }) };
    const defaultJobOptions = { removeOnComplete: true, removeOnFail: true };
    const options = { ...this.#options, defaultJobOptions, streams: { events: { maxLen: 100 } } };
    this.#inTurn = new Queue<string>('runs', options).on('error', this.#noteError);
    this.#atOnce = new Queue<string>('jobs', options).on('error', this.#noteError);
    this.#trials = new Queue<Order>('trials', options).on('error', this.#noteError);
    bus.handle('delivery', (delivery: Delivery) => this.#deliveries.emit(delivery.id, delivery));
  }

  start(workers: Workers): void {
    const options = { ...this.#options, ...TAKEOVER, runRetryDelay: 500 };
    const work = (entry: Job<string>, _token?: string, lockLost?: AbortSignal): Promise<void> =>
      this.#hold(workers, entry, entry.data, (signal) => {
        const held = new LinkedAbort([signal, lockLost]);
        return workers.work(entry.data, held.signal).finally(held.release);
      });
    for (const [{ name }, concurrency] of [[this.#inTurn, 1] as const, [this.#atOnce, JOBS_AT_ONCE] as const]) {
      const worker = new Worker<string>(name, work, { ...options, concurrency });
      // Another replica may have the job by now.
      this.#workers.push(worker.on('lockRenewalFailed', (ids) => ids.forEach((id) => worker.cancelJob(id))));
    }
    const play = (entry: Job<Order>): Promise<void> =>
      this.#hold(workers, entry, entry.data.job.run, (signal) => this.#play(workers, entry.data, signal));
    const player = new Worker<Order>('trials', play, { ...options, concurrency: this.parts.concurrency });
    this.#workers.push(player);
    for (const worker of this.#workers) worker.on('error', this.#noteError);
    this.#stopReviewing = every(REVIEW_MS, async () => {
      if (player.isPaused() && !(await this.parts.mustStandBy()) && !this.#closed)
        await Promise.all(this.#workers.map((worker) => worker.resume()));
    });
  }

  async submit(id: string, inTurn: boolean): Promise<void> {
    await this.parts.link.call(async () => {
      if (inTurn) await this.#inTurn.setGlobalConcurrency(1);
      await (inTurn ? this.#inTurn : this.#atOnce).add('job', id, { jobId: id });
    });
  }

  async play(job: PlannedTrial, signal: AbortSignal): Promise<TrialRecord> {
    const { link, bus, store } = this.parts;
    const id = trialId(job.run, job.slot);
    for (;;) {
      const review = new LinkedAbort([signal], REVIEW_MS / 1000);
      const delivered = once(this.#deliveries, id, { signal: review.signal })
        .catch(() => [])
        .finally(review.release) as Promise<[Delivery?]>;
      await link.call(() => this.#trials.add('trial', { job, replyTo: bus.liveReplicas.self.replica }, { jobId: id }));
      const result = (await delivered)[0] ?? (await store.trials.get(job.run, job.slot));
      signal.throwIfAborted();
      if (result && 'fault' in result) throw new FaultError(result.fault);
      if (result) return result.trial;
    }
  }

  async isDeserted(revision: string): Promise<boolean> {
    const isServed = (await this.parts.bus.liveReplicas.others()).some(({ scope }) => scope === digest(revision));
    const since = this.#unservedSince.get(revision) ?? Date.now();
    if (isServed) this.#unservedSince.delete(revision);
    else this.#unservedSince.set(revision, since);
    return !isServed && Date.now() - since >= this.desertedAfterMs;
  }

  async counts(): Promise<{ waiting: number; active: number }> {
    const { waiting = 0, active = 0 } = await this.parts.link.call(() =>
      this.#trials.getJobCounts('waiting', 'active'),
    );
    return { waiting, active };
  }

  /** Hands this replica's work back, so that another takes it at once. */
  close(): Promise<void> {
    return (this.#closed ??= this.#close());
  }

  async #close(): Promise<void> {
    this.#stopReviewing();
    this.#pause();
    const queues = [this.#inTurn, this.#atOnce, this.#trials];
    const closed = Promise.allSettled(this.#held).then(() =>
      Promise.allSettled([...this.#workers.map((each) => each.close(true)), ...queues.map((each) => each.close())]),
    );
    await Promise.race([closed, new Promise((resolve) => setTimeout(resolve, CLOSE_MS).unref())]);
  }

  #pause(): void {
    for (const worker of this.#workers) void worker.pause(true);
  }

  async #hold(workers: Workers, entry: Job, id: string, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const done = (async () => {
      if (this.#closed || (await this.parts.mustStandBy())) this.#pause();
      else {
        await workers.whileLive(id, (signal) => patiently(signal, () => work(signal))).catch(this.#noteError);
        if (!this.#closed) return;
      }
      await this.parts.link.call(() => entry.moveToWait(entry.token)).catch(this.#noteError);
      throw new WaitingError();
    })();
    this.#held.add(done);
    await done.finally(() => this.#held.delete(done));
  }

  async #play(workers: Workers, { job, replyTo }: Order, signal: AbortSignal): Promise<void> {
    const { bus, store } = this.parts;
    const id = trialId(job.run, job.slot);
    const stored = await store.trials.get(job.run, job.slot);
    const delivery: Delivery = await Promise.resolve(stored?.trial ?? workers.play(job, signal)).then(
      (trial) => ({ id, trial }),
      (error: unknown) => ({ id, fault: faultBehind(error, 'run_failed', 'a trial could not be played') }),
    );
    if (signal.aborted) return;
    this.#deliveries.emit(id, delivery);
    const waiter = replyTo === bus.liveReplicas.self.replica ? undefined : await bus.liveReplicas.find(replyTo);
    if (waiter) bus.ask(waiter, 'delivery', delivery, AbortSignal.timeout(REVIEW_MS)).catch(this.#noteError);
  }

  // The link reports an outage once; each thing that fails in it is tried again. Only the message is logged,
  // because a Redis error carries its command's arguments, and a trial's hold an attack's text.
  get #noteError(): (error: unknown) => void {
    return (error) => this.parts.log.debug({ cause: messageOf(error) }, 'a queue operation failed');
  }
}
