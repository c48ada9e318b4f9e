import { UserError } from '../../base/errors.js';

export interface Problem {
  file: string;
  line?: number;
  message: string;
}

export const describeProblem = ({ file, line, message }: Problem): string =>
  `${file}${line ? `:${line}` : ''}: ${message}`;

/** Every fault in the user's files, so that one start shows them all. */
export class InvalidFilesError extends UserError {
  constructor(readonly problems: readonly Problem[]) {
    super([...new Set(problems.map(describeProblem))].join('\n'));
  }
}
