import { every } from '../../base/every.js';
import { timedId } from '../../base/timed-id.js';
import { faultText } from '../../core/fault/fault.js';
import { NOTHING_REUSED } from '../../core/transcript/spend.js';
import type { Abandonment, Job } from '../../engine/scheduler/job.js';
import type { JobStarter } from '../../engine/scheduler/jobs.js';
import type { RunContext } from '../runs/context.js';
import { asksForReuse } from '../runs/reuse-plan.js';
import type { Run } from '../runs/run.js';
import { ArmPlayer, type Allowance } from './arm-player.js';
import { dropJournal } from './ledger.js';
import type { ExplanationRequest, Study } from './records.js';
import { StudyStore } from './study-store.js';

const MOST_LIVE = 4;
const PROGRESS_EVERY_MS = 250;

type Limits = Pick<ExplanationRequest, 'max_tokens' | 'max_cost' | 'reuse'>;

interface Input<Request> {
  request: Request;
  /** The run whose tier and `reuse` it follows, as far as the request leaves those open. */
  like: Pick<Run, 'tier'> & { reuse: boolean };
}

/** What sets an experiment and an explanation apart. */
export interface StudyKind<T extends Study, Request> {
  noun: StudyStore<T>['noun'];
  /** Refuses a request that cannot be honoured. */
  admit(
    request: Request,
  ): Promise<{ like: Run | undefined; source: string | undefined; seed: number; own: Omit<T, keyof Study> }>;
  work(player: ArmPlayer, study: T, request: Request): Promise<Partial<T>>;
}

/** Starts, cancels and waits for the studies of one kind. A study has the id of its job. */
export class Studies<T extends Study, Request extends Limits> {
  readonly store: StudyStore<T>;
  readonly #jobs: JobStarter<Input<Request>, void>;
  /** Of the studies that this process is playing. */
  readonly #players = new Map<string, ArmPlayer>();

  constructor(
    private readonly context: RunContext,
    private readonly kind: StudyKind<T, Request>,
  ) {
    const { noun } = kind;
    this.store = new StudyStore(context.store, noun);
    this.#jobs = context.jobs.define({
      name: noun,
      limit: {
        most: MOST_LIVE,
        kind: 'busy',
        message: () => `${MOST_LIVE} ${noun}s are running already; wait for one, or cancel it`,
      },
      work: (job, signal) => this.#play(job, signal),
      abandon: (id, why) => this.#abandon(id, why),
    });
  }

  async start(request: Request): Promise<T> {
    const { config, sources } = this.context;
    const { like, source, seed, own } = await this.kind.admit(request);
    const now = new Date().toISOString();
    const common: Study = {
      id: `${this.kind.noun}-${timedId(now)}`,
      status: 'running',
      reason: null,
      target: config.target,
      revision: config.revision,
      source: sources.named(source).name,
      seed,
      created_at: now,
      finished_at: null,
      progress: { done: 0, planned: 0 },
      tokens: 0,
      cost: null,
      reused: NOTHING_REUSED,
      cut_short: false,
      notes: [],
    };
    const study = { ...common, ...own } as T;
    const reuse = like ? asksForReuse(like, config) && like.tier !== 'nightly' : (config.tiers.full.reuse ?? false);
    const tier = like && 'run' in own && own.run === like.id ? like.tier : 'full';
    await this.#jobs.start({ request, like: { tier, reuse } }, study.id, () => this.store.add(study));
    return study;
  }

  async cancel(id: string): Promise<T> {
    await this.store.get(id);
    await this.context.jobs.cancel(id);
    return this.store.get(id);
  }

  /** The study as soon as it has ended, or as it stands when `signal` aborts. */
  async waitFor(id: string, signal: AbortSignal): Promise<T> {
    await this.store.get(id);
    await this.context.jobs.store.ended(id, signal);
    return this.store.get(id);
  }

  async #play({ id, input }: Job<Input<Request>>, signal: AbortSignal): Promise<void> {
    const study = await this.store.get(id);
    if (study.status !== 'running') return;
    const player = new ArmPlayer(this.context, study, this.#allowanceOf(input), signal);
    this.#players.set(id, player);
    const stopShowing = every(PROGRESS_EVERY_MS, () => this.store.amend(id, player.progress));
    try {
      const found = await this.kind.work(player, study, input.request).finally(stopShowing);
      await this.store.amend(id, {
        ...found,
        ...player.progress,
        status: 'done',
        cut_short: found.cut_short === true || player.shortage !== undefined,
        notes: [...player.notes, ...(found.notes ?? [])],
      });
    } catch (error) {
      if (!signal.aborted) await this.store.amend(id, player.progress);
      throw error;
    } finally {
      this.#players.delete(id);
    }
    await dropJournal(this.context.store, id);
    this.context.log.info({ job: id, tokens: player.progress.tokens }, `${this.kind.noun} finished`);
  }

  #allowanceOf({ request, like }: Input<Request>): Allowance {
    const tier = this.context.config.tiers[like.tier];
    return {
      tokens: Math.min(request.max_tokens ?? Infinity, tier.token_budget ?? Infinity),
      dollars: Math.min(request.max_cost ?? Infinity, tier.max_cost ?? Infinity),
      reuse: request.reuse ?? like.reuse,
    };
  }

  async #abandon(id: string, { cause, fault }: Abandonment): Promise<void> {
    const status = cause === 'cancelled' || cause === 'shutdown' ? 'cancelled' : 'failed';
    await this.store.amend(id, { ...this.#players.get(id)?.progress, status, fault, reason: faultText(fault) });
    await dropJournal(this.context.store, id);
  }
}
