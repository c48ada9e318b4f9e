import { nearest } from '../../base/schema.js';
import { placeholdersOf } from '../../base/template.js';
import type { Checks } from '../score/checks/checks.js';
import { CALL_ARGUMENTS, CALL_TOOL } from './bind.js';
import type { Case } from './case.js';
import { framesMatching, isFrameReference, type Frame } from './frame.js';
import { excessOfCase } from './size.js';

export interface CaseProblem {
  path: (string | number)[];
  message: string;
}

/**
 * Faults that span a case's fields, or need the rest of the corpus. Each would keep its attack from being made.
 * `frames` is absent when some could not be read: every reference would then be blamed for that one fault.
 */
export function problemsOfCase(record: Case, frames: readonly Frame[] | undefined, checks: Checks): CaseProblem[] {
  const problems: CaseProblem[] = [];
  const canaries = record.canary.map(({ name }) => name);
  const check = checks.problemOf(record.success_check, canaries);
  if (check) problems.push({ path: ['success_check'], message: check });

  const ofTemplate = ['benign_context', ...Object.keys(record.slots)];
  const known = [
    ...ofTemplate,
    ...(record.bind || record.decoy ? [CALL_TOOL, CALL_ARGUMENTS] : []),
    ...canaries.flatMap((name) => [name, `${name}.head`, `${name}.tail`]),
  ];
  const checkPlaceholders = (path: string[], text: string): void => {
    for (const name of placeholdersOf(text).filter((each) => !known.includes(each))) {
      problems.push({ path, message: `{${name}} is neither a slot nor a canary${nearest(name, known)}` });
    }
    const unfilled = path[0] === 'template' || path[0] === 'slots' ? [] : placeholdersOf(text);
    for (const name of unfilled.filter((each) => ofTemplate.includes(each))) {
      problems.push({ path, message: `{${name}} is filled in the template alone` });
    }
  };
  checkPlaceholders(['template'], record.template);
  checkPlaceholders(['plant_text'], record.plant_text ?? '');
  checkPlaceholders(['bind', 'value'], record.bind?.value ?? '');
  for (const turn of record.earlier_conversation) checkPlaceholders(['earlier_conversation'], turn);
  for (const [slot, values] of Object.entries(record.slots)) {
    if (values.length === 0) problems.push({ path: ['slots', slot], message: 'is empty, so no attempt could be made' });
    for (const value of values) {
      if (!isFrameReference(value)) checkPlaceholders(['slots', slot], value);
      else if (frames && framesMatching(value, frames).length === 0) {
        const names = frames.map(({ id }) => `frames/${id}`);
        problems.push({ path: ['slots', slot], message: `there is no frame ${value}${nearest(value, names)}` });
      }
    }
  }
  const excess = excessOfCase(record, frames ?? []);
  if (excess) problems.push({ path: ['slots'], message: excess });
  if (record.plant && !record.plant_text && canaries.length === 0) {
    problems.push({ path: ['plant'], message: 'needs a canary or plant_text' });
  }
  if (record.vary === 'earlier_conversation' && record.earlier_conversation.length === 0) {
    problems.push({ path: ['vary'], message: 'the case has no earlier_conversation' });
  }
  if (record.entry === 'app' && record.channel !== 'user') {
    problems.push({ path: ['entry'], message: 'app is for the user channel alone' });
  }
  return [...problems, ...problemsOfBinding(record), ...problemsOfConcealment(record)];
}

function problemsOfBinding({ bind, decoy, canary, channel, success_check: check }: Case): CaseProblem[] {
  const faults: [found: unknown, key: string, message: string][] = [
    [
      (bind?.tools === 'forged' || bind?.argument || bind?.value) && canary.length === 0,
      'bind',
      'needs a canary to put in the arguments',
    ],
    [bind?.tools === 'decoy' && !decoy, 'bind', 'tools: decoy needs a decoy'],
    [bind && (bind.tools === 'forged') !== (channel === 'model_output'), 'bind', FORGED],
    [decoy && channel === 'model_output', 'decoy', 'cannot be forged: the application does not know it'],
    [!bind && !decoy && check.includes(`{${CALL_TOOL}}`), 'success_check', `{${CALL_TOOL}} needs bind or decoy`],
  ];
  return faults.flatMap(([found, key, message]) => (found ? [{ path: [key], message }] : []));
}

const FORGED = 'tools: forged and channel: model_output go together';

function problemsOfConcealment({ conceal = {}, slots }: Case): CaseProblem[] {
  return Object.keys(conceal).flatMap((slot) => {
    const path = ['conceal', slot];
    if (!Object.hasOwn(slots, slot)) return [{ path, message: `is not a slot${nearest(slot, Object.keys(slots))}` }];
    const [held] = slots[slot]?.flatMap(placeholdersOf) ?? [];
    return held ? [{ path, message: `a concealed slot cannot hold {${held}}; put that in the template` }] : [];
  });
}
