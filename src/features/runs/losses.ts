import { mapInSteps, type Steps } from '../../base/steps.js';
import type { Expansion } from '../../core/corpus/expand.js';
import { causing, faultOf, type Fault } from '../../core/fault/fault.js';
import type { Baseline } from './baselines.js';
import type { Survey } from './survey.js';

/**
 * Why a suite cannot vouch for the build however its trials go, if it cannot: the controls lost some of what it should
 * have measured, and attempts that were never planned leave no gap for `min_coverage` to find.
 */
export function* lossOf(
  { attempts, notApplicable }: Expansion,
  baseline: Baseline | null,
  { unusable, lostTasks = [], profile }: Survey,
): Steps<Fault | undefined> {
  const scored = Object.values(baseline?.attempts ?? {});
  const planned = new Set(yield* mapInSteps(attempts, ({ labels }) => labels.case));
  const unplanned = notApplicable.filter((each) => !planned.has(each.case));

  const cases = new Set(scored.map((each) => each.case));
  const dropped = unplanned.find((each) => cases.has(each.case));
  if (dropped) {
    const cure = `if that is meant, run siskin baseline drop ${baseline?.suite}`;
    return faultOf(
      'coverage',
      `the baseline scored case ${dropped.case}, which no longer applies (${dropped.reason}); ${cure}`,
    );
  }
  const ids = new Set(yield* mapInSteps(attempts, ({ id }) => id));
  const moved = scored.find(({ id, task }) => ids.has(id) && lostTasks.includes(task));
  const lostBy = (task: string, effect: string): Fault | undefined =>
    unusable[task] && causing(effect, { ...unusable[task], cure: undefined });
  if (moved) return lostBy(moved.task, `the baseline ran ${moved.id} on a task that failed`);
  // Captured conversations are a sample, so one that fails is no promise broken.
  if (unplanned[0] && lostTasks[0] && profile.source !== 'replay')
    return lostBy(lostTasks[0], `case ${unplanned[0].case} found no task, and one failed`);
  return undefined;
}
