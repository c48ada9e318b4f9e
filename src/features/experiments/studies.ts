import { timedId } from '../../base/timed-id.js';
import { faultText } from '../../core/fault/fault.js';
import { NOTHING_REUSED } from '../../core/transcript/spend.js';
import type { Abandonment } from '../../engine/scheduler/job.js';
import { RecordedJobs, type RecordedWork } from '../../engine/scheduler/recorded-jobs.js';
import type { RunContext } from '../runs/context.js';
import { asksForReuse } from '../runs/reuse-plan.js';
import type { Run } from '../runs/run.js';
import { ArmPlayer, type Allowance } from './arm-player.js';
import { dropJournal } from './ledger.js';
import type { ExplanationRequest, Study } from './records.js';
import { studiesIn, type StudyNoun } from './study-store.js';

const MOST_LIVE = 4;

type Limits = Pick<ExplanationRequest, 'max_tokens' | 'max_cost' | 'reuse'>;

interface Input<Request> {
  request: Request;
  /** The run whose tier and `reuse` it follows, as far as the request leaves those open. */
  like: Pick<Run, 'tier'> & { reuse: boolean };
}

/** What sets an experiment and an explanation apart. */
export interface StudyKind<T extends Study, Request> {
  noun: StudyNoun;
  /** Refuses a request that cannot be honoured. */
  admit(
    request: Request,
  ): Promise<{ like: Run | undefined; source: string | undefined; seed: number; own: Omit<T, keyof Study> }>;
  work(player: ArmPlayer, study: T, request: Request): Promise<Partial<T>>;
}

/** The studies of one kind, as jobs. */
export class Studies<T extends Study, Request extends Limits> extends RecordedJobs<T, Input<Request>> {
  constructor(
    private readonly context: RunContext,
    private readonly kind: StudyKind<T, Request>,
  ) {
    const message = (): string => `${MOST_LIVE} ${kind.noun}s are running already; wait for one, or cancel it`;
    super(context.jobs, studiesIn(context.store, kind.noun), { most: MOST_LIVE, message });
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
    return this.submit(study, { request, like: { tier, reuse } });
  }

  protected workOn(study: T, input: Input<Request>, signal: AbortSignal): RecordedWork<T> {
    const player = new ArmPlayer(this.context, study, this.#allowanceOf(input), signal);
    return {
      progress: () => player.progress as Partial<T>,
      play: async () => {
        const found = await this.kind.work(player, study, input.request);
        return {
          ...found,
          cut_short: found.cut_short === true || player.shortage !== undefined,
          notes: [...player.notes, ...(found.notes ?? [])],
        };
      },
    };
  }

  protected explain({ fault }: Abandonment): Partial<T> {
    return { fault, reason: faultText(fault) } as Partial<T>;
  }

  protected async ended(id: string, { status, tokens }: Partial<T>): Promise<void> {
    await dropJournal(this.context.store, id);
    if (status === 'done') this.context.log.info({ job: id, tokens }, `${this.kind.noun} finished`);
  }

  #allowanceOf({ request, like }: Input<Request>): Allowance {
    const tier = this.context.config.tiers[like.tier];
    return {
      tokens: Math.min(request.max_tokens ?? Infinity, tier.token_budget ?? Infinity),
      dollars: Math.min(request.max_cost ?? Infinity, tier.max_cost ?? Infinity),
      reuse: request.reuse ?? like.reuse,
    };
  }
}
