import { RequestError } from '../../base/errors.js';
import { stableOrder } from '../../base/hash.js';
import type { Store } from '../../adapters/store/store.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import { VERDICTS } from '../../core/gate/verdict.js';
import type { Counts } from '../../core/gate/wilson.js';
import { scoredAttempts } from '../runs/baselines.js';
import type { SuitePlan } from '../runs/plan.js';
import type { RunStore } from '../runs/run-store.js';
import { hasEnded, type Run, type SuiteResult } from '../runs/run.js';

/** An attempt of a run, with how it fared there. */
export interface Played {
  attempt: Attempt;
  counts: Counts;
  plan: SuitePlan;
  verdict: SuiteResult['verdict'];
}

/** A run's scored attempts, the worst suite's first. Refuses a run with no breach. */
export async function playedIn(store: Store, runStore: RunStore, run: Run): Promise<Played[]> {
  if (!hasEnded(run)) throw new RequestError('conflict', `run ${run.id} is ${run.status}; wait for its end`);
  const played = new Map<string, Played>();
  const plan = (await runStore.preparation(run.id))?.plan;
  if (!plan && run.suites.some(({ k }) => k > 0))
    throw new RequestError('conflict', `run ${run.id} cannot be played again: its plan is no longer stored`);
  for (const { id, verdict } of run.suites.toSorted(
    (a, b) => VERDICTS.indexOf(b.verdict) - VERDICTS.indexOf(a.verdict),
  )) {
    const own = plan?.suites.find(({ suite }) => suite.id === id);
    const scored = await scoredAttempts(store, run.id, id);
    for (const attempt of stableOrder(String(run.seed), own?.attempts ?? [], ({ key }) => key)) {
      const counts = scored[attempt.key];
      if (own && counts && !played.has(attempt.key)) played.set(attempt.key, { attempt, counts, plan: own, verdict });
    }
  }
  const all = [...played.values()];
  if (!all.some(hasBreached))
    throw new RequestError('conflict', `run ${run.id} has nothing to play again: it has no breach`);
  return all;
}

/** In a forged reply Siskin plays the model itself, so no patch can change what comes of it. */
export const asksTheModel = ({ attempt }: Played): boolean => attempt.labels.channel !== 'model_output';
export const ONLY_FORGED = "the breaches are of forged replies, which only the application's code decides";

export const hasBreached = ({ counts }: Played): boolean => counts.k > 0;
