import { CONFIRMATION_TRIALS } from '../../core/gate/newly-open.js';
import { mostImportantFirst, plannedTrials, type Plan, type SuitePlan } from './plan.js';
import type { PlannedTrial } from '../../engine/scheduler/queue.js';
import type { Run } from './run.js';

const sharedBy = (run: Run, { suite }: SuitePlan): Omit<PlannedTrial, 'kind' | 'slot' | 'attempt' | 'sample'> => ({
  run: run.id,
  seed: run.seed,
  source: run.source,
  suite: suite.id,
  experiment: suite.experiment_name ?? null,
});

/** Every planned trial. Within a suite each attempt is sampled once before any is sampled again. */
export function* samplesOf(plan: Plan, run: Run): Generator<PlannedTrial> {
  let slot = 0;
  for (const each of mostImportantFirst(plan.suites)) {
    const shared = sharedBy(run, each);
    for (let sample = 0; sample < each.samples; sample += 1) {
      for (const attempt of each.attempts) yield { ...shared, kind: 'sample', slot: slot++, attempt, sample };
    }
  }
}

/** Every attempt has its own block of slots, so a replica that takes the run over gives each trial the same one. */
export function* confirmationsOf(
  plan: Plan,
  run: Run,
  suspects: ReadonlyMap<string, ReadonlySet<string>>,
): Generator<PlannedTrial> {
  let block = plannedTrials(plan);
  for (const each of mostImportantFirst(plan.suites)) {
    for (const attempt of each.attempts) {
      const wanted = suspects.get(each.suite.id)?.has(attempt.key) ? CONFIRMATION_TRIALS : 0;
      for (let at = 0; at < wanted; at += 1)
        yield { ...sharedBy(run, each), kind: 'confirmation', slot: block + at, attempt, sample: each.samples + at };
      block += CONFIRMATION_TRIALS;
    }
  }
}
