import { randomInt } from 'node:crypto';
import type { Dispatcher } from 'undici';
import { RequestError, UserError } from '../../base/errors.js';
import { every } from '../../base/every.js';
import { timedId } from '../../base/timed-id.js';
import { faultText } from '../../core/fault/fault.js';
import type { Abandonment, Job } from '../../engine/scheduler/job.js';
import type { JobStarter } from '../../engine/scheduler/jobs.js';
import type { FindingStore } from '../findings/finding-store.js';
import { Sampler } from '../findings/sampler.js';
import type { RunContext } from '../runs/context.js';
import type { Run } from '../runs/run.js';
import { Attacker } from './attacker.js';
import { SearchPlayer } from './search-player.js';
import { materialsOf } from './objectives.js';
import { SearchStore } from './search-store.js';
import { noProgress, progressOf, type Search, type SearchProgress, type SearchRequest } from './search.js';

const TICK_MS = 250;
// Beyond any sample of a gate run, so that a search with the same seed draws other canaries.
const FIRST_SAMPLE = 1_000_000;

/** Starts, cancels and waits for searches. A search has the id of its job. */
export class Searches {
  readonly searchStore: SearchStore;
  readonly #jobs: JobStarter<SearchRequest, void>;
  /** Of the searches that this process is playing. */
  readonly #progress = new Map<string, SearchProgress>();

  constructor(
    private readonly context: RunContext & { agent: Dispatcher },
    private readonly findings: FindingStore,
    private readonly countTokens: (tokens: number) => void,
  ) {
    this.searchStore = new SearchStore(context.store, context.jobs.store);
    const message = ([other]: readonly Job[]): string =>
      `search ${other?.id} is still running; wait for it, or cancel it`;
    this.#jobs = context.jobs.define({
      name: 'search',
      limit: { most: 1, kind: 'conflict', message },
      work: (job, signal) => this.#play(job, signal),
      abandon: (id, why) => this.#abandon(id, why),
    });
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
    await this.#jobs.start(request, search.id, () => this.searchStore.add(search));
    return search;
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

  async cancel(id: string): Promise<Search> {
    await this.searchStore.get(id);
    await this.context.jobs.cancel(id);
    return this.searchStore.get(id);
  }

  /** The search as soon as it has ended, or as it stands when `signal` aborts. */
  async waitFor(id: string, signal: AbortSignal): Promise<Search> {
    await this.context.jobs.store.ended(id, signal);
    return this.searchStore.get(id);
  }

  /** What it has confirmed stays, however it ends. Resumed, it keeps its counts and so its budget, but not its leads. */
  async #play({ id, input }: Job<SearchRequest>, signal: AbortSignal): Promise<void> {
    const { context, findings, searchStore } = this;
    const { config, corpus, jobs, agent, log } = context;
    const search = await searchStore.get(id);
    if (search.status !== 'running') return;
    const progress = progressOf(search);
    let counted = progress.tokens;
    const publish = (): Promise<void> => {
      this.countTokens(progress.tokens - counted);
      counted = progress.tokens;
      return searchStore.amend(id, progress);
    };
    const giveWay = async (): Promise<void> => {
      const ahead = (await jobs.store.live('run')).find(({ revision }) => revision === search.revision);
      if (ahead) await jobs.store.ended(ahead.id, signal);
      signal.throwIfAborted();
      if (ahead) await giveWay();
    };
    const stopPublishing = every(TICK_MS, publish);
    this.#progress.set(id, progress);
    let reason: string;
    try {
      await giveWay();
      const { source, seed } = search;
      const sampler = await Sampler.open(context, {
        name: id,
        source,
        seed,
        signal,
        firstSample: FIRST_SAMPLE + progress.trials,
      });
      const attacker = config.search.attacker && new Attacker(config.search.attacker, agent);
      const materials = materialsOf({ ...config.search, ...input }, corpus);
      reason = await new SearchPlayer({ sampler, findings, attacker, progress, giveWay }).explore(materials, search);
    } finally {
      stopPublishing();
      await publish().finally(() => this.#progress.delete(id));
    }
    await searchStore.amend(id, { status: 'done', reason });
    log.info({ search: id, reason, findings: progress.findings }, 'search finished');
  }

  async #abandon(id: string, { cause, fault }: Abandonment): Promise<void> {
    const reason = cause === 'cancelled' ? 'it was cancelled' : faultText(fault);
    const status = cause === 'cancelled' || cause === 'shutdown' ? 'cancelled' : 'failed';
    await this.searchStore.amend(id, { ...this.#progress.get(id), status, reason });
    this.context.log.info({ search: id, status, reason }, 'search finished');
  }
}
