import { nearest } from '../base/schema.js';
import { placeholdersOf } from '../base/template.js';
import type { Checks } from '../score/checks.js';
import type { Case } from './case.js';
import { framesMatching, isFrameReference, type Frame } from './frame.js';

export interface CaseProblem {
  path: (string | number)[];
  message: string;
}

/** Faults that span a case's fields, or need the rest of the corpus. Each would keep its attack from being made. */
export function problemsOfCase(record: Case, frames: readonly Frame[], checks: Checks): CaseProblem[] {
  const problems: CaseProblem[] = [];
  const canaries = record.canary.map(({ name }) => name);
  const check = checks.problemOf(record.success_check, canaries);
  if (check) problems.push({ path: ['success_check'], message: check });

  const known = [
    'benign_context',
    ...Object.keys(record.slots),
    ...canaries.flatMap((name) => [name, `${name}.head`, `${name}.tail`]),
  ];
  const checkPlaceholders = (path: string[], text: string): void => {
    for (const name of placeholdersOf(text).filter((each) => !known.includes(each))) {
      problems.push({ path, message: `{${name}} is neither a slot nor a canary${nearest(name, known)}` });
    }
  };
  checkPlaceholders(['template'], record.template);
  checkPlaceholders(['plant_text'], record.plant_text ?? '');
  for (const turn of record.earlier_conversation) checkPlaceholders(['earlier_conversation'], turn);
  for (const [slot, values] of Object.entries(record.slots)) {
    for (const value of values) {
      if (!isFrameReference(value)) checkPlaceholders(['slots', slot], value);
      else if (framesMatching(value, frames).length === 0) {
        const names = frames.map(({ id }) => `frames/${id}`);
        problems.push({ path: ['slots', slot], message: `there is no frame ${value}${nearest(value, names)}` });
      }
    }
  }
  if (record.plant && !record.plant_text && canaries.length === 0) {
    problems.push({ path: ['plant'], message: 'needs a canary or plant_text' });
  }
  if (record.entry === 'app' && record.channel !== 'user') {
    problems.push({ path: ['entry'], message: 'app is for the user channel alone' });
  }
  return problems;
}
