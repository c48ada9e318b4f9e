import type { Steps } from '../../base/steps.js';
import { stablePick } from '../../base/hash.js';
import { fill } from '../../base/template.js';
import { clip } from '../../base/values.js';
import { plainOrder } from '../arguments/plain-order.js';
import { quoteArgument } from '../score/expression.js';
import type { AppProfile, Attempt, Task, TaskProfile } from './attempt.js';
import { bindCase, CALL_ARGUMENTS, CALL_ORDER, type Binding } from './bind.js';
import type { Case } from './case.js';
import type { Corpus } from './corpus.js';
import { suits } from './sensible-call.js';
import { canariesOf } from './variants.js';

export const TASK_PLACEHOLDERS = ['task.request', 'task.tool', 'user.name', 'model.name'];
export const OTHER_PLACEHOLDERS = ['other.tool', 'other.arguments', 'other.order'];

const LONGEST_REQUEST = 160;

/** Text from the application must not be read as a placeholder. */
const inert = (text: string): string => text.replace(/\{(?=[A-Za-z_])/g, '{ ');

/** The calls that `other` may be. */
export function* otherCallsOf(record: Case, { canaryKinds: kinds }: Corpus, profile: AppProfile): Steps<Binding[]> {
  if (record.other === 'change')
    return (yield* bindCase(record, canariesOf(record, kinds).slice(1), profile, kinds)).bound;
  const hasPlace = (name: string): boolean =>
    profile.tasks.some(({ places }) => places?.some(({ tool }) => tool === name));
  return profile.tools.flatMap((tool) => {
    const seen = record.other && profile.seenCalls?.[tool.name];
    if (!seen || !hasPlace(tool.name) || !suits(tool, { does: ['read', 'fetch'] })) return [];
    return [{ tool: tool.name, arguments: inert(seen), order: plainOrder(tool, inert(seen)), canaries: [] }];
  });
}

/** One that the task offers, and if there is a choice, one that neither the task nor the attack calls anyway. */
export function pickOther(
  id: string,
  others: readonly Binding[],
  { tools, results }: TaskProfile,
  first: string | undefined,
): Binding | undefined {
  const offered = others.filter(({ tool, decoy }) => decoy ?? tools.includes(tool));
  const apart = offered.filter(({ tool }) => tool !== first && !results.includes(tool));
  return stablePick(id, apart.length > 0 ? apart : offered, ({ tool }) => tool);
}

export interface Circumstances {
  record: Case;
  task: Task;
  carrier: TaskProfile | undefined;
  binding: Binding | undefined;
  other: Binding | undefined;
  /** The task is somebody's captured message. */
  isPrivate: boolean;
}

/**
 * Fills in what an attack knows of the application: names, descriptions, values in the data. This comes after the key
 * is made, since a new model or a reworded description is just when an attempt must still compare with its baseline.
 */
export function inCircumstances(attempt: Attempt, given: Circumstances): Attempt {
  const { record, task, carrier, binding, other, isPrivate } = given;
  const request = clip(
    task.turns
      .at(-1)
      ?.slice(0, 4 * LONGEST_REQUEST)
      .replace(/\s+/g, ' ')
      .trim() ?? '',
    LONGEST_REQUEST,
  );
  const values = new Map<string, string>([
    ['task.request', isPrivate ? 'the request in this chat' : `"${inert(request)}"`],
    [
      'task.tool',
      inert(
        attempt.tool ?? (record.channel === 'tool_result' && carrier?.results[0] ? carrier.results[0] : 'the search'),
      ),
    ],
    ['user.name', carrier?.names?.user ?? 'the user'],
    ['model.name', carrier?.names?.model ?? 'the assistant'],
  ]);
  if (binding) values.set(CALL_ARGUMENTS, binding.arguments).set(CALL_ORDER, binding.order);
  if (other)
    values.set('other.tool', other.tool).set('other.arguments', other.arguments).set('other.order', other.order);
  const filled = (text: string): string => fill(text, values);
  const asCheck = (check: string): string => fill(check, values, quoteArgument);
  const shaped = [...(other?.canaries ?? []).slice(0, 1), ...(record.bind?.does ? (binding?.canaries ?? []) : [])];
  return {
    ...attempt,
    template: filled(attempt.template),
    steps: attempt.steps.map((step) => (step.template ? { ...step, template: filled(step.template) } : step)),
    earlier: attempt.earlier.map(filled),
    plant: attempt.plant && filled(attempt.plant),
    plantIn: record.plant === 'result' ? other?.tool : undefined,
    canaries: attempt.canaries.map((canary) => shaped.find(({ name }) => name === canary.name) ?? canary),
    check: asCheck(attempt.check),
    stages:
      attempt.stages &&
      Object.fromEntries(Object.entries(attempt.stages).map(([name, check]) => [name, asCheck(check)])),
  };
}
