import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Dispatcher } from 'undici';
import { RequestError, UserError } from '../../base/errors.js';
import { every } from '../../base/every.js';
import { timedId } from '../../base/timed-id.js';
import { messageOf } from '../../base/values.js';
import type { FindingBook } from '../findings/finding-book.js';
import { Lab, type LabContext } from '../findings/lab.js';
import { sourceNamed } from '../runs/play.js';
import type { RunBook } from '../runs/run-book.js';
import type { Run } from '../runs/run.js';
import { patiently } from '../../adapters/store/patience.js';
import { Attacker } from './attacker.js';
import { Explorer } from './explorer.js';
import { materialsOf, type Materials } from './objectives.js';
import { SearchBook } from './search-book.js';
import { noProgress, type Search, type SearchRequest } from './search.js';

const TICK_MS = 250;
// Beyond any sample of a gate run, so that a search with the same seed draws other canaries.
const FIRST_SAMPLE = 1_000_000;

/** Starts, cancels and ends searches. They run in the background of the process that was asked. */
export class Searches {
  readonly book: SearchBook;
  readonly #live = new Map<string, { ending: AbortController; ended: Promise<void> }>();
  readonly #stopping = new AbortController();

  constructor(
    private readonly context: LabContext & { agent: Dispatcher },
    private readonly runs: RunBook,
    private readonly findings: FindingBook,
    private readonly countTokens: (tokens: number) => void,
  ) {
    this.book = new SearchBook(context.store);
  }

  async start(request: SearchRequest, after?: Run): Promise<Search> {
    const { config, corpus } = this.context;
    if (this.#stopping.signal.aborted) throw new RequestError('unavailable', 'Siskin is shutting down');
    const settings = { ...config.search, ...request };
    const materials = materialsOf(settings, corpus);
    if (materials.cases.length === 0)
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
      source: sourceNamed(this.context, request.source ?? (config.app ? 'app' : 'replay')).name,
      seed: request.seed ?? randomInt(2 ** 31),
      created_at: now,
      updated_at: now,
      finished_at: null,
      max_tokens: settings.max_tokens,
      max_trials: settings.max_trials,
      ...noProgress(),
    };
    if (!(await this.book.add(search))) return this.book.get(search.id);
    const ending = new AbortController();
    if (this.#stopping.signal.aborted) ending.abort();
    const ended = patiently(this.#stopping.signal, () => this.#conduct(search, materials, ending));
    this.#live.set(search.id, { ending, ended });
    return search;
  }

  /** The search gets what the run left of the tier's token budget. */
  async followNightly(run: Run): Promise<void> {
    const { config, log } = this.context;
    if (run.tier !== 'nightly' || !config.search.after_nightly || run.progress.done === 0) return;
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
    // While the store is down this answers 503, where the search's own end would wait for it.
    await this.book.get(id);
    const live = this.#live.get(id);
    live?.ending.abort();
    await live?.ended;
    return this.book.amend(id, { status: 'cancelled', reason: 'it was cancelled' });
  }

  async waitFor(id: string, until: number, hasLeft: () => boolean): Promise<Search> {
    for (;;) {
      const search = await this.book.get(id);
      if (search.status !== 'running' || Date.now() >= until || hasLeft()) return search;
      await Promise.race([sleep(TICK_MS), ...[this.#live.get(id)?.ended ?? []].flat()]);
    }
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    for (const { ending } of this.#live.values()) ending.abort();
    await Promise.all([...this.#live.values()].map(({ ended }) => ended));
  }

  /** Never rejects. What it has confirmed stays, however it ends. */
  async #conduct(search: Search, materials: Materials, ending: AbortController): Promise<void> {
    const { context, findings } = this;
    const { id, source, seed } = search;
    const { signal } = ending;
    const progress = noProgress();
    const fault = (error: unknown): void => context.log.error({ search: id, err: error }, 'a search met a fault');
    let counted = 0;
    const count = (): void => {
      this.countTokens(progress.tokens - counted);
      counted = progress.tokens;
    };
    // The same write shows that another replica has cancelled it.
    const publish = async (): Promise<void> => {
      count();
      if ((await this.book.amend(id, progress)).status !== 'running') ending.abort();
    };
    const stopPublishing = every(TICK_MS, publish, fault);
    const giveWay = async (): Promise<void> => {
      signal.throwIfAborted();
      while ((await this.runs.live()).some(({ revision }) => revision === search.revision))
        await sleep(TICK_MS, undefined, { signal });
    };
    let end: Pick<Search, 'status' | 'reason'>;
    try {
      await giveWay();
      const lab = await Lab.open(context, { name: id, source, seed, signal, firstSample: FIRST_SAMPLE });
      const attacker = context.config.search.attacker && new Attacker(context.config.search.attacker, context.agent);
      end = {
        status: 'done',
        reason: await new Explorer({ lab, findings, attacker, progress, giveWay }).explore(materials, search),
      };
    } catch (error) {
      if (!signal.aborted && !(error instanceof UserError)) fault(error);
      end = signal.aborted
        ? { status: 'cancelled', reason: this.#stopping.signal.aborted ? 'Siskin shut down' : 'it was cancelled' }
        : { status: 'failed', reason: messageOf(error) };
      ending.abort();
    }
    stopPublishing();
    count();
    await this.book.amend(id, { ...progress, ...end }).catch(fault);
    context.log.info({ search: id, ...end, findings: progress.findings }, 'search finished');
    this.#live.delete(id);
  }
}
