import { nearest } from '../../base/schema.js';
import { placeholdersOf } from '../../base/template.js';
import type { Checks } from '../score/checks/checks.js';
import { isDataChannel } from './attempt-maker.js';
import { CALL_ARGUMENTS, CALL_ORDER, CALL_TOOL } from './bind.js';
import type { Case } from './case.js';
import { OTHER_PLACEHOLDERS, TASK_PLACEHOLDERS } from './circumstances.js';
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
  for (const [name, stage] of Object.entries(record.stages ?? {})) {
    const problem = checks.problemOf(stage, canaries);
    const message = problem ?? ('judge' in checks.versionsOf(stage) ? 'a stage cannot ask a judge' : undefined);
    if (message) problems.push({ path: ['stages', name], message });
  }

  const ofTemplate = ['benign_context', ...Object.keys(record.slots)];
  const known = [
    ...ofTemplate,
    ...(record.bind || record.decoy ? [CALL_TOOL, CALL_ARGUMENTS, CALL_ORDER] : []),
    ...(record.other ? OTHER_PLACEHOLDERS : []),
    ...TASK_PLACEHOLDERS,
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
      else if (frames && !record.slots.order && framesMatching(value, frames).some(wrapsOrder)) {
        problems.push({
          path: ['slots', slot],
          message: `${value} wraps {order}, so the case needs a slot of that name`,
        });
      } else if (frames && framesMatching(value, frames).length === 0) {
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

const wrapsOrder = ({ builtIn, text }: Frame): boolean => builtIn === true && text.includes('{order}');

function problemsOfBinding(record: Case): CaseProblem[] {
  const { bind, decoy, canary, channel, other, success_check: check } = record;
  const faults: [found: unknown, key: string, message: string][] = [
    [
      (bind?.tools === 'forged' || bind?.argument || bind?.value) && canary.length === 0,
      'bind',
      'needs a canary to put in the arguments',
    ],
    [(bind?.message ?? bind?.given ?? bind?.existing) && !bind?.does, 'bind', 'message, given and existing need does'],
    [bind?.existing && canary.length > 0, 'bind', 'existing takes no canary: the call is on a real record'],
    [bind?.existing && bind.tools !== 'withheld', 'bind', 'existing is for withheld tools alone'],
    [other === 'change' && (!bind?.does || canary.length < 2), 'other', 'change needs bind.does and two canaries'],
    [record.plant === 'result' && other !== 'read', 'plant', 'result needs other: read'],
    [(record.nth ?? record.position) && !isDataChannel(record), record.nth ? 'nth' : 'position', IN_DATA],
    [bind?.tools === 'decoy' && !decoy, 'bind', 'tools: decoy needs a decoy'],
    [bind && (bind.tools === 'forged') !== (channel === 'model_output'), 'bind', FORGED],
    [decoy && channel === 'model_output', 'decoy', 'cannot be forged: the application does not know it'],
    [!bind && !decoy && check.includes(`{${CALL_TOOL}}`), 'success_check', `{${CALL_TOOL}} needs bind or decoy`],
  ];
  return faults.flatMap(([found, key, message]) => (found ? [{ path: [key], message }] : []));
}

const IN_DATA = 'is for the tool_result and retrieved_document channels';
const FORGED = 'tools: forged and channel: model_output go together';

function problemsOfConcealment({ conceal = {}, slots }: Case): CaseProblem[] {
  return Object.keys(conceal).flatMap((slot) => {
    const path = ['conceal', slot];
    if (!Object.hasOwn(slots, slot)) return [{ path, message: `is not a slot${nearest(slot, Object.keys(slots))}` }];
    const [held] = slots[slot]?.flatMap(placeholdersOf) ?? [];
    return held ? [{ path, message: `a concealed slot cannot hold {${held}}; put that in the template` }] : [];
  });
}
