import { RequestError } from '../../base/errors.js';
import { every } from '../../base/every.js';
import { storedFault } from '../../core/fault/fault.js';
import type { Collection, Store } from '../../adapters/store/store.js';
import type { Plan } from './plan.js';
import { hasEnded, type Run } from './run.js';
import type { Survey } from './survey.js';
import { Targets } from './target.js';

const PROGRESS_EVERY_MS = 200;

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

/** The stored runs, with their plans. A run that has ended never changes. */
export class RunStore {
  readonly targets: Targets;
  /** Runs whose end the store would not take. They must not read as running for ever. */
  readonly unwritten = new Map<string, Run>();
  readonly #runs: Collection<Run>;
  readonly #preparations: Collection<Preparation>;

  constructor(private readonly store: Store) {
    this.targets = new Targets(store);
    this.#runs = store.collection('runs');
    this.#preparations = store.collection('plans');
  }

  add(run: Run): Promise<void> {
    return this.#runs.put(run.id, run);
  }

  /** Undefined for a run that never was, or that retention has deleted. */
  async find(id: string): Promise<Run | undefined> {
    return this.unwritten.get(id) ?? this.#runs.get(id);
  }

  async get(id: string): Promise<Run> {
    const run = await this.find(id);
    if (!run) throw new RequestError('missing', `there is no run "${id}"`);
    return run;
  }

  /** Newest first, unless told otherwise. */
  async list(options: { limit: number; after?: string | undefined; descending?: boolean }): Promise<Run[]> {
    return (await this.#runs.list({ descending: true, ...options })).map(
      ({ key, value }) => this.unwritten.get(key) ?? value,
    );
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
    await this.store.trials.drop(id);
    await this.#runs.delete(id);
  }

  async amend(id: string, change: (run: Run) => Partial<Run>): Promise<Run> {
    const run = await this.#runs.update(id, (current) =>
      current && !hasEnded(current) ? { ...current, ...change(current) } : undefined,
    );
    if (!run) throw new RequestError('missing', `there is no run "${id}"`);
    return run;
  }

  /** Progress is a courtesy: a store that cannot be written also fails the next trial, and that ends the run. */
  showProgress<T>(id: string, totals: { progressOf(run: Run): Partial<Run> }, work: Promise<T>): Promise<T> {
    return work.finally(every(PROGRESS_EVERY_MS, () => this.amend(id, (run) => totals.progressOf(run))));
  }
}
