import { RequestError } from '../base/errors.js';
import { NO_PRECEDENT, type Precedent } from '../corpus/expand.js';
import type { AttemptCounts } from '../gate/rules.js';
import { scanTrials, type Collection, type Store } from '../store/store.js';
import type { Run } from './run.js';

export interface Baseline {
  suite: string;
  run: string;
  revision: string;
  set_at: string;
  /** By attempt key. */
  attempts: Record<string, AttemptCounts & { id: string; task: string }>;
}

export function precedentOf(baseline: Baseline | null): Precedent {
  if (!baseline) return NO_PRECEDENT;
  const attempts = Object.values(baseline.attempts);
  return {
    tasks: new Map(attempts.map(({ id, task }) => [id, task])),
    cases: new Set(attempts.map((each) => each.case)),
  };
}

export class Baselines {
  readonly #current: Collection<Baseline>;

  constructor(private readonly store: Store) {
    this.#current = store.collection('baselines');
  }

  /** By suite id. */
  async current(): Promise<Map<string, Baseline>> {
    return new Map((await this.#current.list()).map(({ key, value }) => [key, value]));
  }

  /** Makes each suite of the run its own baseline. */
  async adopt(run: Run): Promise<Baseline[]> {
    const objection = objectionTo(run);
    if (objection) throw new RequestError(409, `run ${run.id} cannot be a baseline: ${objection}`);
    const baselines: Baseline[] = [];
    for (const { id: suite } of run.suites) {
      const attempts: Baseline['attempts'] = {};
      for await (const trial of scanTrials(this.store, run.id, { suite })) {
        if (
          trial.kind !== 'sample' ||
          trial.candidate ||
          (trial.outcome !== 'breached' && trial.outcome !== 'resisted')
        )
          continue;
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
      baselines.push({ suite, run: run.id, revision: run.revision, set_at: new Date().toISOString(), attempts });
    }
    for (const baseline of baselines) await this.#current.put(baseline.suite, baseline);
    return baselines;
  }

  async clear(suite: string): Promise<void> {
    if (!(await this.#current.get(suite))) throw new RequestError(404, `suite "${suite}" has no baseline`);
    await this.#current.delete(suite);
  }
}

function objectionTo(run: Run): string | undefined {
  if (run.status !== 'done') return `it is ${run.status}`;
  if (run.tier === 'smoke') return 'it is a smoke run';
  if (run.cut_short) return 'it was cut short';
  const inconclusive = run.verdict === 'inconclusive' || run.suites.some(({ verdict }) => verdict === 'inconclusive');
  return inconclusive ? 'it is inconclusive' : undefined;
}
