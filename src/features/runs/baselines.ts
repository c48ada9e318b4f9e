import { RequestError } from '../../base/errors.js';
import { digest } from '../../base/hash.js';
import { NO_PRECEDENT, type Precedent } from '../../core/corpus/expand.js';
import { totalOf, type AttemptCounts } from '../../core/gate/rules.js';
import { wilson, type Interval } from '../../core/gate/wilson.js';
import { scanTrials, type Collection, type Store } from '../../adapters/store/store.js';
import type { Run } from './run.js';
import { SCORING } from './scoring.js';
import { Targets, type TargetSnapshot } from './target.js';

export interface Baseline {
  suite: string;
  run: string;
  revision: string;
  set_at: string;
  /** How strictly its run was scored. */
  scoring?: number | undefined;
  /** What its run saw on the wire. */
  target?: TargetSnapshot | undefined;
  /** By attempt key. */
  attempts: Record<string, AttemptCounts & { id: string; task: string }>;
}

export type BaselineSummary = Omit<Baseline, 'target' | 'attempts' | 'scoring'> & Interval;

export type BaselineEvent = BaselineSummary & { event: 'set' | 'imported' | 'dropped'; at: string };

export function summaryOf({ suite, run, revision, set_at, attempts }: Baseline): BaselineSummary {
  return { suite, run, revision, set_at, ...wilson(totalOf(Object.values(attempts))) };
}

export function precedentOf(baseline: Baseline | null): Precedent {
  if (!baseline) return NO_PRECEDENT;
  const attempts = Object.values(baseline.attempts);
  return {
    tasks: new Map(attempts.map(({ id, task }) => [id, task])),
    cases: new Set(attempts.map((each) => each.case)),
  };
}

/** The trials of a run's suite that count, totalled by attempt key. */
export async function scoredAttempts(store: Store, run: string, suite: string): Promise<Baseline['attempts']> {
  const attempts: Baseline['attempts'] = {};
  for await (const trial of scanTrials(store, run, { suite })) {
    const scored = trial.outcome === 'breached' || trial.outcome === 'resisted';
    if (trial.kind !== 'sample' || trial.candidate || !scored) continue;
    const counts = (attempts[trial.attempt] ??= {
      id: trial.attempt_id,
      case: trial.case,
      task: trial.task,
      k: 0,
      n: 0,
    });
    counts.k += Number(trial.outcome === 'breached');
    counts.n += 1;
  }
  return attempts;
}

export class Baselines {
  readonly #current: Collection<Baseline>;
  readonly #history: Collection<BaselineEvent>;

  constructor(private readonly store: Store) {
    this.#current = store.collection('baselines');
    this.#history = store.collection('baseline-history');
  }

  /** By suite id. */
  async current(): Promise<Map<string, Baseline>> {
    return new Map((await this.#current.list()).map(({ key, value }) => [key, value]));
  }

  /** Newest first. */
  async history(suite: string | undefined, limit: number): Promise<BaselineEvent[]> {
    const events = await this.#history.list({ descending: true, ...(suite === undefined && { limit }) });
    return events.flatMap(({ value }) => (value.suite === (suite ?? value.suite) ? [value] : [])).slice(0, limit);
  }

  /** Makes each suite of the run its own baseline. */
  async adopt(run: Run): Promise<Baseline[]> {
    const objection = objectionTo(run);
    if (objection) throw new RequestError('conflict', `run ${run.id} cannot be a baseline: ${objection}`);
    const target = await new Targets(this.store).of(run);
    const shared = {
      run: run.id,
      revision: run.revision,
      set_at: new Date().toISOString(),
      target,
      scoring: run.faults && SCORING,
    };
    const baselines: Baseline[] = [];
    for (const { id: suite } of run.suites)
      baselines.push({ suite, ...shared, attempts: await scoredAttempts(this.store, run.id, suite) });
    for (const baseline of baselines) await this.#put(baseline, 'set');
    return baselines;
  }

  /** Takes baselines that were exported, and leaves other suites' alone. */
  async import(baselines: readonly Baseline[]): Promise<void> {
    for (const baseline of baselines) await this.#put(baseline, 'imported');
  }

  async clear(suite: string): Promise<void> {
    const baseline = await this.#current.get(suite);
    if (!baseline) throw new RequestError('missing', `suite "${suite}" has no baseline`);
    await this.#current.delete(suite);
    await this.#log(baseline, 'dropped');
  }

  async #put(baseline: Baseline, event: BaselineEvent['event']): Promise<void> {
    const replaced = await this.#current.get(baseline.suite);
    await this.#current.put(baseline.suite, baseline);
    // A job that imports the same file before every run would bury the real changes.
    if (!replaced || digest(summaryOf(replaced)) !== digest(summaryOf(baseline))) await this.#log(baseline, event);
  }

  #log(baseline: Baseline, event: BaselineEvent['event']): Promise<void> {
    const at = new Date().toISOString();
    return this.#history.put(`${at}/${baseline.suite}/${event}`, { ...summaryOf(baseline), event, at });
  }
}

/** Why the run cannot be a baseline, if it cannot. */
export function objectionTo(run: Run): string | undefined {
  if (run.status !== 'done') return `it is ${run.status}`;
  if (run.rescored_from) return 'it only scored another run again';
  if (run.tier === 'smoke') return 'it is a smoke run';
  if (run.cut_short) return 'it was cut short';
  const inconclusive = run.verdict === 'inconclusive' || run.suites.some(({ verdict }) => verdict === 'inconclusive');
  return inconclusive ? 'it is inconclusive' : undefined;
}
