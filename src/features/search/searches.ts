import { randomInt } from 'node:crypto';
import type { Dispatcher } from 'undici';
import { RequestError, UserError } from '../../base/errors.js';
import { timedId } from '../../base/timed-id.js';
import { faultText } from '../../core/fault/fault.js';
import type { Abandonment, Job } from '../../engine/scheduler/job.js';
import { RecordedJobs, type RecordedWork } from '../../engine/scheduler/recorded-jobs.js';
import type { FindingStore } from '../findings/finding-store.js';
import { Sampler } from '../findings/sampler.js';
import type { RunContext } from '../runs/context.js';
import type { Run } from '../runs/run.js';
import { Attacker } from './attacker.js';
import { SearchPlayer } from './search-player.js';
import { materialsOf } from './objectives.js';
import { searchesIn } from './search-store.js';
import { noProgress, progressOf, type Search, type SearchProgress, type SearchRequest } from './search.js';

// Beyond any sample of a gate run, so that a search with the same seed draws other canaries.
const FIRST_SAMPLE = 1_000_000;

/** The searches, as jobs. */
export class Searches extends RecordedJobs<Search, SearchRequest> {
  constructor(
    private readonly context: RunContext & { agent: Dispatcher },
    private readonly findings: FindingStore,
    private readonly countTokens: (tokens: number) => void,
  ) {
    const message = ([other]: readonly Job[]): string =>
      `search ${other?.id} is still running; wait for it, or cancel it`;
    super(context.jobs, searchesIn(context.store, context.jobs.store), { most: 1, kind: 'conflict', message });
  }

  async start(request: SearchRequest, after?: Run): Promise<Search> {
    const { config, corpus, sources } = this.context;
    const settings = { ...config.search, ...request };
    if (materialsOf(settings, corpus).cases.length === 0)
      throw new RequestError('invalid', 'suites: they select no case with a canary check');
    const now = new Date().toISOString();
    const search: Search = {
      // A nightly run names its search, so that two replicas cannot both start one.
      id: `s-${after?.id ?? timedId(now)}`,
      status: 'running',
      reason: null,
      after_run: after?.id ?? null,
      target: config.target,
      revision: config.revision,
      source: sources.named(request.source).name,
      seed: request.seed ?? randomInt(2 ** 31),
      created_at: now,
      updated_at: now,
      finished_at: null,
      max_tokens: settings.max_tokens,
      max_trials: settings.max_trials,
      ...noProgress(),
    };
    return this.submit(search, request);
  }

  /** The search gets what the run left of the tier's token budget. */
  async followNightly(run: Run): Promise<void> {
    const { config, log } = this.context;
    if (run.tier !== 'nightly' || !config.search.after_nightly || run.progress.done === 0 || run.fault) return;
    const tokens = Math.min(config.search.max_tokens, (run.token_budget ?? Infinity) - run.tokens);
    try {
      if (tokens <= 0) throw new UserError("the run has spent the tier's token budget");
      const suites = config.search.suites ?? run.request.suites;
      await this.start({ suites, source: run.request.source, max_tokens: tokens }, run);
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      log.warn({ run: run.id, cause: error.message }, 'no search follows the nightly run');
    }
  }

  /** What it has confirmed stays, however it ends. Resumed, it keeps its counts and so its budget, but not its leads. */
  protected workOn(search: Search, request: SearchRequest, signal: AbortSignal): RecordedWork<Search> {
    const progress = progressOf(search);
    let counted = progress.tokens;
    return {
      progress: () => {
        this.countTokens(progress.tokens - counted);
        counted = progress.tokens;
        return { ...progress, updated_at: new Date().toISOString() };
      },
      play: async () => ({ reason: await this.#play(search, request, progress, signal) }),
    };
  }

  protected explain({ cause, fault }: Abandonment): Partial<Search> {
    return {
      reason: cause === 'cancelled' ? 'it was cancelled' : faultText(fault),
      updated_at: new Date().toISOString(),
    };
  }

  protected ended(id: string, { status, reason, findings }: Partial<Search>): void {
    this.context.log.info({ search: id, status, reason, findings }, 'search finished');
  }

  async #play(search: Search, request: SearchRequest, progress: SearchProgress, signal: AbortSignal): Promise<string> {
    const { context, findings } = this;
    const { config, corpus, jobs, agent } = context;
    const giveWay = async (): Promise<void> => {
      const ahead = (await jobs.store.live('run')).find(({ revision }) => revision === search.revision);
      if (ahead) await jobs.store.ended(ahead.id, signal);
      signal.throwIfAborted();
      if (ahead) await giveWay();
    };
    await giveWay();
    const { id: name, source, seed } = search;
    const firstSample = FIRST_SAMPLE + progress.trials;
    const sampler = await Sampler.open(context, { name, source, seed, signal, firstSample });
    const attacker = config.search.attacker && new Attacker(config.search.attacker, agent);
    const materials = materialsOf({ ...config.search, ...request }, corpus);
    return new SearchPlayer({ sampler, findings, attacker, progress, giveWay }).explore(materials, search);
  }
}
