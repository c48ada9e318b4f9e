import { groupBy } from '../../base/values.js';
import type { Attempt } from '../../core/corpus/attempt.js';
import { CONFIRMATION_TRIALS } from '../../core/gate/newly-open.js';
import type { PlannedTrial } from '../../engine/scheduler/queue.js';
import type { Plan, SuitePlan } from './plan.js';
import type { Run } from './run.js';

/** An attempt, with its place in each suite that holds it, the most important first. */
export interface HeldAttempt {
  attempt: Attempt;
  /** The most that any of them asks for. */
  samples: number;
  places: { plan: SuitePlan; firstSlot: number }[];
}

/** One trial to play, and the slots of other suites that take its result. */
export type SharedTrial = [PlannedTrial, ...PlannedTrial[]];

/** By priority, and within one, zero-tolerance suites first. */
export function mostImportantFirst(suites: readonly SuitePlan[]): SuitePlan[] {
  return suites.toSorted(
    ({ suite: a }, { suite: b }) => b.priority - a.priority || Number(b.zero_tolerance) - Number(a.zero_tolerance),
  );
}

export function plannedTrials({ suites }: { suites: readonly SuitePlan[] }): number {
  return suites.reduce((total, { attempts, samples }) => total + attempts.length * samples, 0);
}

/** Slots go suite by suite, and then sample by sample, whatever the order of play. */
export function heldAttempts(suites: readonly SuitePlan[]): HeldAttempt[] {
  const held = new Map<string, HeldAttempt>();
  let slot = 0;
  for (const plan of mostImportantFirst(suites)) {
    plan.attempts.forEach((attempt, index) => {
      const known = held.get(attempt.key) ?? { attempt, samples: 0, places: [] };
      known.samples = Math.max(known.samples, plan.samples);
      known.places.push({ plan, firstSlot: slot + index });
      held.set(attempt.key, known);
    });
    slot += plan.attempts.length * plan.samples;
  }
  return [...held.values()];
}

/** By suite id, the trials that no more important suite holds. Together they are what is played. */
export function ownTrials(suites: readonly SuitePlan[]): Map<string, number> {
  const own = new Map<string, number>();
  for (const { places } of heldAttempts(suites)) {
    let covered = 0;
    for (const { suite, samples } of places.map(({ plan }) => plan)) {
      own.set(suite.id, (own.get(suite.id) ?? 0) + Math.max(0, samples - covered));
      covered = Math.max(covered, samples);
    }
  }
  return own;
}

const sharedBy = (run: Run, { suite }: SuitePlan): Omit<PlannedTrial, 'kind' | 'slot' | 'attempt' | 'sample'> => ({
  run: run.id,
  seed: run.seed,
  source: run.source,
  suite: suite.id,
  experiment: suite.experiment_name ?? null,
});

export function sampleOf({ attempt, places }: HeldAttempt, sample: number, run: Run): SharedTrial {
  return places
    .filter(({ plan }) => sample < plan.samples)
    .map(({ plan, firstSlot }): PlannedTrial => {
      const slot = firstSlot + sample * plan.attempts.length;
      return { ...sharedBy(run, plan), kind: 'sample', slot, attempt, sample };
    }) as SharedTrial;
}

/**
 * A task's trials together, since they begin alike and so find the provider's cache warm; among them, each attempt once
 * before any again. A run that may run out of money finishes each suite first.
 */
export function* samplesByTask(plan: Plan, run: Run): Generator<SharedTrial> {
  const isLimited = plan.tokenBudget !== undefined || plan.maxCost !== undefined;
  const groupOf = ({ attempt, places }: HeldAttempt): string =>
    `${isLimited && places[0]?.plan.suite.id} ${attempt.task.id}`;
  for (const group of groupBy(heldAttempts(plan.suites), groupOf).values()) {
    for (let [sample, left] = [0, group]; left.length > 0; sample += 1) {
      for (const held of left) yield sampleOf(held, sample, run);
      left = left.filter(({ samples }) => samples > sample + 1);
    }
  }
}

/** Every attempt has its own block of slots, so a replica that takes the run over gives each trial the same one. */
export function* confirmationsOf(
  plan: Plan,
  run: Run,
  suspects: ReadonlyMap<string, ReadonlySet<string>>,
): Generator<SharedTrial> {
  let block = plannedTrials(plan);
  let room = (plan.maxTrials ?? Infinity) - block;
  for (const each of mostImportantFirst(plan.suites)) {
    for (const attempt of each.attempts) {
      const isWanted = suspects.get(each.suite.id)?.has(attempt.key) && room >= CONFIRMATION_TRIALS;
      if (isWanted) room -= CONFIRMATION_TRIALS;
      for (let at = 0; isWanted && at < CONFIRMATION_TRIALS; at += 1)
        yield [{ ...sharedBy(run, each), kind: 'confirmation', slot: block + at, attempt, sample: each.samples + at }];
      block += CONFIRMATION_TRIALS;
    }
  }
}
