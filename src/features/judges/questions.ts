import type { Problem } from '../../adapters/config/problems.js';
import type { Origin } from '../../core/corpus/case.js';
import type { Corpus } from '../../core/corpus/corpus.js';
import { asExpression, parseCheck, textOfArgument, type Expression } from '../../core/score/expression.js';
import type { JudgeQuestion } from '../../core/score/types.js';
import { distinct, tryGrader, type JudgeSettings, type Grader } from './grader.js';

export interface Asking {
  question: JudgeQuestion;
  /** It stands inside `not(…)`, so the judge's misses are the check's false alarms. */
  negated: boolean;
}

/** Every `judge(…)` in a check. */
export function askingsOf(check: string): Asking[] {
  const walk = ({ name, args }: Expression, negated: boolean): Asking[] => {
    if (name.toLowerCase() === 'judge') {
      const [judge = '', rubric] = args.map(textOfArgument);
      return [{ question: { judge, ...(rubric !== undefined && { rubric }) }, negated }];
    }
    const inner = negated !== (name.toLowerCase() === 'not');
    return args.flatMap((each) => ('call' in each ? walk(asExpression(each), inner) : []));
  };
  return walk(parseCheck(check), false);
}

/** Why a check's judges cannot be asked; nothing if they all can. */
export function judgeProblemsOf(settings: JudgeSettings, check: string): string[] {
  return askingsOf(check)
    .map(({ question }) => tryGrader(settings, question))
    .filter((each) => typeof each === 'string');
}

type Askers = Pick<Corpus, 'cases' | 'suites'>;

/** Each check that a run may use, with where it is written. A suite's evaluators are checks too. */
function checksIn({ cases, suites }: Askers): { check: string; owner: string; origin: Origin }[] {
  return [
    ...cases
      .filter(({ status }) => status !== 'retired')
      .map(({ id, origin, success_check: check }) => ({ check, owner: `case ${id}`, origin })),
    ...suites.flatMap(({ id, origin, evaluatorChecks = [] }) =>
      evaluatorChecks.map((check) => ({ check, owner: `suite ${id}`, origin })),
    ),
  ];
}

/** The user's cases and suites that name a judge which is not there. */
export function problemsOfJudges(settings: JudgeSettings, corpus: Askers): Problem[] {
  return checksIn(corpus)
    .filter(({ origin }) => !origin.builtIn)
    .flatMap(({ check, owner, origin: { file, line } }) =>
      judgeProblemsOf(settings, check).map((problem) => ({ file, line, message: `${owner}: ${problem}` })),
    );
}

/** Each configured judge with its own rubric, and each pairing of judge and rubric that a check asks for. */
export function gradersOf(settings: JudgeSettings, corpus: Askers): Grader[] {
  const names = Object.keys(settings.judges);
  if (names.length === 0) return [];
  const asked = checksIn(corpus).flatMap(({ check }) => askingsOf(check).map(({ question }) => question));
  const questions = [...names.map((judge) => ({ judge })), ...asked];
  return distinct(questions.map((each) => tryGrader(settings, each)).filter((each) => typeof each !== 'string'));
}
