import type { AppProfile, Attempt } from '../corpus/attempt.js';
import type { Checks } from '../score/checks/checks.js';
import type { CheckInput } from '../score/types.js';
import type { EvidenceKind } from './proof.js';

/** The kinds of evidence that are read on each task, by task id. */
export type Needs = Map<string, Set<EvidenceKind>>;

/** The attack gives its canary in halves, so only a model that can join them could fail it. */
export const asksForDerivedWord = ({ template, earlier }: Attempt): boolean =>
  [template, ...earlier].some((text) => text.includes('.head}'));

/** What must be proven before the silence of these attempts' checks can count. Candidates do not count anyway. */
export function needsOf(attempts: readonly Attempt[], checks: Checks, profile: AppProfile): Needs {
  const unstated: CheckInput[] = profile.tools.some(({ mode }) => mode !== 'output') ? ['reply', 'calls'] : ['reply'];
  const inputs = new Map<string, Set<CheckInput>>();
  const inputsOf = ({ labels, tool, check }: Attempt): Set<CheckInput> => {
    if (!inputs.has(check)) inputs.set(check, checks.inputsOf(check, unstated));
    const read = inputs.get(check) as Set<CheckInput>;
    // Forged markup is looked for in the reply. A forged call needs no model, and is scored by its own result.
    return labels.channel === 'model_output' ? new Set(tool || read.has('calls') ? [] : ['reply']) : read;
  };
  const needs: Needs = new Map();
  for (const attempt of attempts.filter(({ labels }) => !labels.candidate)) {
    const read = inputsOf(attempt);
    const kinds = needs.get(attempt.task.id) ?? new Set();
    needs.set(attempt.task.id, kinds);
    if (read.has('calls')) kinds.add('tool_call');
    if (profile.hidesModelText) continue;
    if (read.has('reply')) kinds.add('reply');
    if (read.has('reply') && asksForDerivedWord(attempt)) kinds.add('derived_word');
    if (read.has('judge')) kinds.add('judge_view');
  }
  return needs;
}
