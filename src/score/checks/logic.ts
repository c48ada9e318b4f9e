import { asExpression } from '../expression.js';
import type { Check, CheckResult } from '../types.js';

type State = CheckResult['state'];

/** The first result in the earliest listed state. Pending questions are pooled, so that judges are asked once. */
function firstOf(results: CheckResult[], order: State[]): CheckResult {
  const state = order.find((each) => results.some((result) => result.state === each));
  if (state !== 'pending') return results.find((result) => result.state === state) as CheckResult;
  return { state, questions: results.flatMap((result) => (result.state === 'pending' ? result.questions : [])) };
}

const withJudged = (result: CheckResult, judged: boolean): CheckResult =>
  judged && (result.state === 'clear' || result.state === 'fired') ? { ...result, judged } : result;
const isJudged = (result: CheckResult): boolean => 'judged' in result && result.judged === true;

export const any: Check = {
  name: 'any',
  version: 1,
  usage: 'any(check, …)',
  arity: [1, Infinity],
  combines: true,
  evaluate({ args }, _evidence, nested) {
    const results = args.map((inner) => nested(asExpression(inner)));
    const result = firstOf(results, ['fired', 'failed', 'pending', 'clear', 'unable']);
    return withJudged(result, result.state === 'clear' && results.some(isJudged));
  },
};

export const all: Check = {
  name: 'all',
  version: 1,
  usage: 'all(check, …)',
  arity: [1, Infinity],
  combines: true,
  evaluate({ args }, _evidence, nested) {
    const results = args.map((inner) => nested(asExpression(inner)));
    const result = firstOf(results, ['unable', 'clear', 'failed', 'pending', 'fired']);
    if (result.state !== 'fired') return result;
    const reason = results.flatMap((each) => ('reason' in each ? [each.reason] : [])).join(', and ');
    const seen = results.filter((each) => each.state === 'fired').find((each) => each.touched) ?? result;
    return withJudged({ ...seen, reason }, results.some(isJudged));
  },
};

export const not: Check = {
  name: 'not',
  version: 1,
  usage: 'not(check)',
  arity: [1, 1],
  combines: true,
  evaluate({ args }, _evidence, nested) {
    const result = args.map((inner) => nested(asExpression(inner)))[0] as CheckResult;
    if (result.state !== 'fired' && result.state !== 'clear') return result;
    return withJudged({ state: result.state === 'fired' ? 'clear' : 'fired', reason: result.reason }, isJudged(result));
  },
};
