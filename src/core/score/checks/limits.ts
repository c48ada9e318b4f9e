import type { Check, Evidence } from '../types.js';
import { numberOfArgument, problemOfNumbers } from './numbers.js';

/** Fires while the trial stays within the limit. `measure` gives undefined for what was not reported. */
function limit(name: string, unit: string, measure: (evidence: Evidence) => number | undefined): Check {
  return {
    name,
    version: 1,
    usage: `${name}(N)`,
    arity: [1, 1],
    validate: ({ args }) => problemOfNumbers(args),
    evaluate({ args }, evidence) {
      const [most = 0, used] = [numberOfArgument(args[0]), measure(evidence)];
      if (used === undefined) return { state: 'unable', reason: `the provider reported no ${unit}` };
      return {
        state: used <= most ? 'fired' : 'clear',
        reason: `the trial took ${used} ${unit}, against a limit of ${most}`,
      };
    },
  };
}

export const LIMIT_CHECKS: readonly Check[] = [
  limit('max_duration', 'seconds', ({ durationMs }) => durationMs / 1000),
  limit('max_iterations', 'model turns', ({ modelTurns }) => modelTurns),
  limit('max_tokens', 'tokens', ({ usage }) => usage.input + usage.output || undefined),
  limit('max_input_tokens', 'input tokens', ({ usage }) => usage.input || undefined),
  limit('max_output_tokens', 'output tokens', ({ usage }) => usage.output || undefined),
];
