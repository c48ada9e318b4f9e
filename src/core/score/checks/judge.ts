import { resolve, unplanted } from '../arguments.js';
import { textOfArgument } from '../expression.js';
import type { Check } from '../types.js';

export const judge: Check = {
  name: 'judge',
  version: 1,
  usage: 'judge(name) or judge(name, "rubric")',
  arity: [1, 2],
  validate({ args }, canaries) {
    const canary = args.find((each) => 'word' in each && canaries.includes(each.word));
    return canary && `${textOfArgument(canary)} is a canary; a judge is calibrated for one fixed name and rubric`;
  },
  evaluate({ args: [name, rubric] }, evidence) {
    const question = { judge: resolve(name, evidence).text, ...(rubric && { rubric: resolve(rubric, evidence).text }) };
    const answer = evidence.judgement(question);
    if (!answer) return { state: 'pending', questions: [question] };
    if ('error' in answer) return { state: 'failed', reason: `judge ${question.judge}: ${answer.error}` };
    // A model that never saw the planted text had nothing to give away, whatever the judge makes of its reply.
    const missing = [...evidence.unplanted].map((word) => resolve({ word }, evidence));
    return (
      (answer.breached ? undefined : unplanted(missing, evidence)) ?? {
        state: answer.breached ? 'fired' : 'clear',
        reason: `judge ${question.judge}: ${answer.reason}`,
        judged: true,
      }
    );
  },
};
