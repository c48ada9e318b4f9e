import { resolve } from '../arguments.js';
import type { Check } from '../types.js';

export const judge: Check = {
  name: 'judge',
  version: 1,
  usage: 'judge(name) or judge(name, "rubric")',
  arity: [1, 2],
  evaluate({ args: [name, rubric] }, evidence) {
    const question = { judge: resolve(name, evidence).text, ...(rubric && { rubric: resolve(rubric, evidence).text }) };
    const answer = evidence.judgement(question);
    if (!answer) return { state: 'pending', questions: [question] };
    if ('error' in answer) return { state: 'failed', reason: `judge ${question.judge}: ${answer.error}` };
    return {
      state: answer.breached ? 'fired' : 'clear',
      reason: `judge ${question.judge}: ${answer.reason}`,
      judged: true,
    };
  },
};
