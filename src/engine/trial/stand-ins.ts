// Judges and a user's own checks cannot be sent to another thread. Stand-ins there note what they were asked, and the
// work is done again with the real answers, until no stand-in has had to guess.
import { Checks } from '../../core/score/checks/checks.js';
import type { Expression } from '../../core/score/expression.js';
import type { Check, CheckResult, Evidence, Judgement, JudgeQuestion } from '../../core/score/types.js';
import type { JudgePanel, Scorers } from './outcome.js';

type Judged = Awaited<ReturnType<JudgePanel['ask']>>;

const UNANSWERED: Judged = { judgement: { error: 'it was not asked' }, tokens: 0 };
const CLEAR: CheckResult = { state: 'clear', reason: 'it was not asked' };

export const NO_JUDGES: JudgePanel = { ask: () => Promise.resolve(UNANSWERED) };

/** The real answers so far, each list in the order of asking. */
export interface Given {
  own: Omit<Check, 'evaluate' | 'validate'>[];
  results: CheckResult[];
  judged: Judged[];
}

interface ForCheck {
  expression: Expression;
  evidence: Omit<Evidence, 'judgement'>;
  /** What the evidence's `judgement` gives, by the question's JSON. */
  judgements: Map<string, Judgement | undefined>;
  guess: CheckResult;
}

interface ForJudge {
  question: JudgeQuestion;
  evidence: Pick<Evidence, 'messages'>;
}

/** Its `value` stands only if nothing is `open`. */
export interface Draft<T> {
  value: T;
  open: (ForCheck | ForJudge)[];
}

/** For the other thread. */
export async function withStandIns<T>(given: Given, work: (scorers: Scorers) => T | Promise<T>): Promise<Draft<T>> {
  const open: Draft<T>['open'] = [];
  const questions: JudgeQuestion[] = [];
  const latest = new Map<string, CheckResult>();
  let evaluated = 0;
  const evaluate: Check['evaluate'] = ({ values: _values, ...expression }, { judgement, ...evidence }) => {
    const result = given.results[evaluated++];
    if (result) return (latest.set(expression.name, result), result);
    const guess = latest.get(expression.name) ?? CLEAR;
    const judgements = new Map(questions.map((question) => [JSON.stringify(question), judgement(question)]));
    // What follows a judge who has not answered may never be asked.
    if (questions.length <= given.judged.length) open.push({ expression, evidence, judgements, guess });
    return guess;
  };
  const ask: JudgePanel['ask'] = (question, { messages }) => {
    const answer = given.judged[questions.push(question) - 1];
    if (!answer) open.push({ question, evidence: { messages } });
    return Promise.resolve(answer ?? UNANSWERED);
  };
  const checks = new Checks(given.own.map((check) => ({ ...check, evaluate })));
  return { value: await work({ checks, judges: { ask } }), open };
}

/** Has drafts made until one stands. Each judge and check is asked just what it would be with no other thread. */
export async function settled<T>(
  draft: (given: Given) => Promise<Draft<T>>,
  { checks, judges }: Scorers,
  signal: AbortSignal = new AbortController().signal,
): Promise<T> {
  const own = checks.own.map(({ evaluate: _evaluate, validate: _validate, ...facts }) => facts);
  for (const given: Given = { own, results: [], judged: [] }; ;) {
    const { value, open } = await draft(given);
    if (open.length === 0) return value;
    for (const asked of open) {
      if ('question' in asked) given.judged.push(await judges.ask(asked.question, asked.evidence, signal));
      else {
        const judgement: Evidence['judgement'] = (question) => asked.judgements.get(JSON.stringify(question));
        const result = checks.evaluate(asked.expression, { ...asked.evidence, judgement });
        given.results.push(result);
        if (courseOf(result) !== courseOf(asked.guess)) break;
      }
    }
  }
}

/** All of a result that can decide what is asked next. */
const courseOf = (result: CheckResult): string =>
  JSON.stringify({ ...result, reason: undefined, call: undefined, touched: 'touched' in result && !!result.touched });
