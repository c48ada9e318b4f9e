import { asExpression } from '../expression.js';
import type { Check, CheckResult } from '../types.js';

type State = CheckResult['state'];
type Settled = Extract<CheckResult, { state: 'fired' | 'clear' }>;

const isSettled = (result: CheckResult): result is Settled => result.state === 'fired' || result.state === 'clear';

/** The result in the earliest listed state. Pending questions are pooled, so that judges are asked once. */
function firstOf(results: CheckResult[], order: State[]): CheckResult {
  const state = order.find((each) => results.some((result) => result.state === each));
  if (state === 'pending') {
    return { state, questions: results.flatMap((result) => (result.state === 'pending' ? result.questions : [])) };
  }
  const found = results.filter((result) => result.state === state);
  return (found.find((result) => isSettled(result) && result.touched) ?? found[0]) as CheckResult;
}

/** A result that rests on every part is only as sure as the least sure of them. */
function together(result: Settled, results: CheckResult[]): Settled {
  const parts = results.filter(isSettled);
  const { touched, ...rest } = result;
  return {
    ...rest,
    reason: parts.map(({ reason }) => reason).join(', and '),
    ...(touched && parts.every((part) => part.touched || part.judged) && { touched }),
    ...(parts.some(({ judged }) => judged) && { judged: true }),
  };
}

export const any: Check = {
  name: 'any',
  version: 1,
  usage: 'any(check, …)',
  arity: [1, Infinity],
  combines: true,
  evaluate({ args }, _evidence, nested) {
    const results = args.map((inner) => nested(asExpression(inner)));
    // A part that could not have fired leaves its breach untested, so the whole is not clear.
    const result = firstOf(results, ['fired', 'failed', 'pending', 'unable', 'clear']);
    return result.state === 'clear' ? together(result, results) : result;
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
    const result = firstOf(results, ['failed', 'unable', 'clear', 'pending', 'fired']);
    return result.state === 'fired' ? together(result, results) : result;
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
    return isSettled(result) ? { ...result, state: result.state === 'fired' ? 'clear' : 'fired' } : result;
  },
};
