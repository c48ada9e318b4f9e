import { flatMapInSteps, type Steps } from '../../base/steps.js';
import { purposesOf } from '../../core/arguments/purposes.js';
import type { AppProfile } from '../../core/corpus/attempt.js';
import { coverageOf, type Coverage } from '../../core/corpus/coverage.js';
import type { Tally } from '../../core/gate/rules.js';
import { isHandoff } from '../../engine/trial/tool-names.js';
import type { Plan } from './plan.js';

/** `tallies` are the suites' results, once there are any. */
export function* coverageOfPlan(
  { suites }: Plan,
  profile: AppProfile,
  tallies?: readonly Tally[],
): Steps<Coverage | undefined> {
  // A withheld tool that changes something answers with Siskin's own mock, where no outsider writes.
  const withData = new Set(
    yield* flatMapInSteps(profile.tools, (tool) =>
      tool.mode === 'pass' || !purposesOf(tool).has('change') ? [tool.name] : [],
    ),
  );
  yield;
  return coverageOf(
    profile,
    suites.flatMap(({ attempts }) => attempts),
    {
      // Suites share the trials of an attempt that they both hold.
      scored: tallies && ((key) => tallies.flatMap((tally) => tally[key] ?? []).sort((a, b) => b.n - a.n)[0]),
      holdsData: (name) => !isHandoff(name) && withData.has(name),
    },
  );
}
