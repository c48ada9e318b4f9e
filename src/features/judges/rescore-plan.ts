import { refuseAsConflict, RequestError } from '../../base/errors.js';
import { mapInSteps, type Steps } from '../../base/steps.js';
import type { AppProfile, Attempt } from '../../core/corpus/attempt.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { expandSuiteInSteps } from '../../core/corpus/expand.js';
import type { Plan } from '../runs/plan.js';
import type { Preparation } from '../runs/run-store.js';
import type { JudgeSettings } from './grader.js';
import { judgeProblemsOf } from './questions.js';

/**
 * A stored plan with today's checks: the given one, else each attempt's present one. A suite whose checks changed
 * loses its baseline, which counted something else.
 */
export function* planWithChecks(
  { plan, survey }: Preparation,
  corpus: Corpus,
  settings: JudgeSettings,
  given?: string,
): Steps<Plan> {
  const suites: Plan['suites'] = [];
  for (const stored of plan.suites) {
    const present = given === undefined ? yield* presentChecks(stored.suite.id, corpus, survey.profile) : undefined;
    const checkOf = ({ id, labels, check: earlier, canaries }: Attempt): string => {
      // Forged output has one check, whatever its case says.
      if (labels.channel === 'model_output') return earlier;
      const check = given ?? present?.get(id) ?? earlier;
      const names = canaries.map(({ name }) => name);
      const problem = corpus.checks.problemOf(check, names) ?? judgeProblemsOf(settings, check)[0];
      if (problem) throw new RequestError(given ? 'invalid' : 'conflict', `check: for case ${labels.case}: ${problem}`);
      return check;
    };
    const attempts = yield* mapInSteps(stored.attempts, (attempt) => ({ ...attempt, check: checkOf(attempt) }));
    const changed = attempts.some(({ check }, index) => check !== stored.attempts[index]?.check);
    suites.push({ ...stored, attempts, baseline: changed ? null : stored.baseline });
  }
  return { ...plan, suites };
}

/** By attempt id. They come from an expansion, which binds a case's check to a tool and adds the suite's evaluators. */
function* presentChecks(id: string, corpus: Corpus, profile: AppProfile): Steps<Map<string, string>> {
  const suite = [...corpus.suites, ...corpus.builtInSuites].find((each) => each.id === id);
  try {
    return new Map(
      suite && (yield* expandSuiteInSteps(suite, corpus, profile)).attempts.map((each) => [each.id, each.check]),
    );
  } catch (error) {
    refuseAsConflict(error);
  }
}
