import { EventEmitter, once } from 'node:events';
import { RequestError } from '../../base/errors.js';
import type { Suite } from '../../core/corpus/suite.js';
import { worstVerdict } from '../../core/gate/verdict.js';
import type { Collection } from '../../adapters/store/store.js';
import { faultOf, faultText, storedFault, type Fault } from '../../core/fault/fault.js';
import type { RunContext } from './context.js';
import { SuiteLedger } from './ledger.js';
import type { Plan } from './plan.js';
import { hasEnded, reasonOfSuites, type Run, type SuiteResult, type Tier } from './run.js';
import type { Survey } from './survey.js';
import { Targets } from './target.js';

// Another replica may be the one that ends a run.
const POLL_MS = 250;

export interface Preparation {
  survey: Survey;
  plan: Plan;
}

/** Format version 1 stored these faults as prose. */
function withTypedFaults({ survey, plan, ...rest }: Preparation): Preparation {
  const unusable = Object.entries(survey.unusable).map(([task, fault]) => [task, storedFault(fault)] as const);
  return {
    ...rest,
    survey: { ...survey, unusable: Object.fromEntries(unusable) },
    plan: { ...plan, suites: plan.suites.map((each) => ({ ...each, loss: each.loss && storedFault(each.loss) })) },
  };
}

/** A suite's last finished run in a tier, which is what the gauges show. */
export interface LatestResult {
  run: string;
  tier: Tier;
  finished_at: string;
  suite: SuiteResult;
  /** Set if the run never played the suite: the last result of a run that did, or null if none has. */
  covers?: LatestResult | null;
}

/** The stored runs. A run that has ended never changes. */
export class RunBook {
  readonly targets: Targets;
  /** The run that each key started, and a digest of its request. */
  readonly idempotencyKeys: Collection<{ run: string; request: string }>;
  readonly #runs: Collection<Run>;
  readonly #live: Collection<{ revision: string }>;
  readonly #preparations: Collection<Preparation>;
  readonly #latest: Collection<LatestResult>;
  readonly #endings = new EventEmitter().setMaxListeners(0);
  /** Runs whose end the store would not take. They must not read as running for ever. */
  readonly #unwritten = new Map<string, Run>();

  constructor(
    private readonly context: Pick<RunContext, 'store' | 'corpus' | 'hooks' | 'log'> &
      Partial<Pick<RunContext, 'queue'>>,
  ) {
    this.targets = new Targets(context.store);
    this.idempotencyKeys = context.store.collection('idempotency');
    this.#runs = context.store.collection('runs');
    this.#live = context.store.collection('live-runs');
    this.#preparations = context.store.collection('plans');
    this.#latest = context.store.collection('latest');
  }

  async add(run: Run): Promise<void> {
    await this.#live.put(run.id, { revision: run.revision });
    await this.#runs.put(run.id, run);
  }

  /** Undefined for a run that never was, or that retention has deleted. */
  async find(id: string): Promise<Run | undefined> {
    return this.#unwritten.get(id) ?? this.#runs.get(id);
  }

  async get(id: string): Promise<Run> {
    const run = await this.find(id);
    if (!run) throw new RequestError('missing', `there is no run "${id}"`);
    return run;
  }

  /** Newest first, unless told otherwise. */
  async list(options: { limit: number; after?: string | undefined; descending?: boolean }): Promise<Run[]> {
    return (await this.#runs.list({ descending: true, ...options })).map(
      ({ key, value }) => this.#unwritten.get(key) ?? value,
    );
  }

  /** The runs that are queued or running, oldest first. */
  async live(): Promise<{ id: string; revision: string }[]> {
    return (await this.#live.list())
      .map(({ key, value }) => ({ id: key, ...value }))
      .filter(({ id }) => !this.#unwritten.has(id));
  }

  /** Of the suites that still exist. A run whose end the store would not take counts too. */
  async latest(): Promise<LatestResult[]> {
    const results = new Map((await this.#latest.list()).map(({ key, value }) => [key, value]));
    for (const { id, tier, suites, finished_at: finished, rescored_from: rescored } of this.#unwritten.values()) {
      if (rescored || !finished) continue;
      for (const suite of suites) {
        const key = `${suite.id}/${tier}`;
        if ((results.get(key)?.finished_at ?? '') <= finished)
          results.set(key, { run: id, tier, finished_at: finished, suite });
      }
    }
    return [...results.values()].filter(({ suite }) => this.#suiteNamed(suite.id));
  }

  async preparation(id: string): Promise<Preparation | undefined> {
    const stored = await this.#preparations.get(id);
    return stored && withTypedFaults(stored);
  }

  savePreparation(id: string, preparation: Preparation): Promise<void> {
    return this.#preparations.put(id, preparation);
  }

  dropPreparation(id: string): Promise<void> {
    return this.#preparations.delete(id);
  }

  /** The run goes last, so that a deletion that was interrupted is found again. */
  async delete(id: string): Promise<void> {
    await this.context.store.trials.drop(id);
    await this.#runs.delete(id);
  }

  async forgetKeysThrough(id: string): Promise<void> {
    for (const { key, value } of await this.idempotencyKeys.list())
      if (value.run <= id) await this.idempotencyKeys.delete(key);
  }

  /** The run as soon as it has ended, or as it stands when `signal` aborts. */
  async waitFor(id: string, signal: AbortSignal): Promise<Run> {
    for (;;) {
      const run = await this.get(id);
      if (hasEnded(run) || signal.aborted) return run;
      const poll = new AbortController();
      const timer = setTimeout(() => poll.abort(), POLL_MS);
      await once(this.#endings, id, { signal: AbortSignal.any([signal, poll.signal]) }).catch(() => undefined);
      clearTimeout(timer);
    }
  }

  async amend(id: string, change: (run: Run) => Partial<Run>): Promise<Run> {
    const run = await this.#runs.update(id, (current) =>
      current && !hasEnded(current) ? { ...current, ...change(current) } : undefined,
    );
    if (!run) throw new RequestError('missing', `there is no run "${id}"`);
    if (hasEnded(run)) {
      await this.#live.delete(id);
      this.#endings.emit(id);
    }
    return run;
  }

  /** Ends a run with its worst suite's verdict, or with the verdict that it already has if that is worse. */
  async finish(scored: Run): Promise<Run> {
    const { hooks, log } = this.context;
    if (hasEnded(await this.get(scored.id))) return this.amend(scored.id, () => ({}));
    const verdict = worstVerdict([
      ...scored.suites.map((suite) => suite.verdict),
      ...(scored.verdict ? [scored.verdict] : []),
    ]);
    const reason = (verdict === scored.verdict && scored.reason) || reasonOfSuites({ ...scored, verdict });
    const finished = new Date().toISOString();
    const run: Run = { ...scored, status: 'done', verdict, reason, finished_at: finished };
    if (run.rescored_from) return this.amend(run.id, () => run);
    for (const hook of hooks) {
      await hook
        .finished?.(run)
        .catch((error: unknown) => log.error({ run: run.id, err: error }, 'a step after the run failed'));
    }
    await this.#publish(run, finished);
    log.info({ run: run.id, verdict, reason }, 'run finished');
    return this.amend(run.id, () => run);
  }

  /** Ends a run that could not be scored. Its suites turn inconclusive, so that no gauge goes on showing an old pass. */
  async abandon(id: string, fault: Fault): Promise<void> {
    const { corpus, log } = this.context;
    let ended: Run | undefined;
    try {
      const run = await this.#runs.get(id);
      if (!run) return await this.#live.delete(id);
      const wanted = run.request.suites ?? corpus.suites.map((suite) => suite.id);
      const suites = wanted.flatMap((name) => this.#unplayed(name, fault));
      ended = {
        ...run,
        status: 'done',
        verdict: 'inconclusive',
        reason: faultText(fault),
        fault,
        cut_short: true,
        suites,
      };
      await this.finish(ended);
    } catch (error) {
      log.error({ run: id, err: error }, 'the end of the run could not be stored');
      // A durable queue conducts the run again, and this replica must not hold a verdict that the others do not.
      if (ended && !this.context.queue?.durable)
        this.#unwritten.set(id, { ...ended, finished_at: new Date().toISOString() });
    }
  }

  async #publish({ id, tier, suites, skipped }: Run, finished: string): Promise<void> {
    // These made the run inconclusive, so their gauges must not go on showing an old pass.
    const dropped = skipped
      .flatMap(({ suite, cause, reason }) =>
        cause === 'token_budget' ? this.#unplayed(suite, faultOf('coverage', reason)) : [],
      )
      .filter((suite) => suite.zero_tolerance || suites.length === 0);
    // No run of this tier may measure these again, so what a failed run left of them would stay for ever.
    for (const { suite, cause } of skipped) if (cause !== 'unchanged') await this.#uncover(`${suite}/${tier}`);
    for (const suite of [...suites, ...dropped]) {
      const result = { run: id, tier, finished_at: finished, suite };
      await this.#latest.update(`${suite.id}/${tier}`, (last) =>
        suite.planned > 0 ? result : { ...result, covers: last?.covers === undefined ? (last ?? null) : last.covers },
      );
    }
  }

  /** Goes back to the last measured result. Only a measurement replaces that one, so skipping a suite clears no block. */
  async #uncover(key: string): Promise<void> {
    const covered = (await this.#latest.get(key))?.covers;
    if (covered !== undefined) await (covered ? this.#latest.put(key, covered) : this.#latest.delete(key));
  }

  #suiteNamed(id: string): Suite | undefined {
    const { suites, builtInSuites } = this.context.corpus;
    return [...suites, ...builtInSuites].find((each) => each.id === id);
  }

  /** An inconclusive result for the suite, if it still exists. */
  #unplayed(id: string, fault: Fault): SuiteResult[] {
    const suite = this.#suiteNamed(id);
    if (!suite) return [];
    const empty = new SuiteLedger({ suite, attempts: [], samples: 0, notApplicable: [], baseline: null });
    return [{ ...empty.result(), reason: faultText(fault), fault }];
  }
}
