import { counted } from '../../base/values.js';
import type { Task } from '../../core/corpus/attempt.js';
import type { Variant } from './arm-player.js';
import type { Arm, Experiment } from './records.js';

const NO_GUARANTEE =
  'A prompt lowers a rate and guarantees nothing: an attacker can word the attack anew. Have the tool itself refuse, and test that with forge.';

interface Results extends Pick<Experiment, 'arms' | 'confirmation'> {
  best: Arm | undefined;
  /** The built-in patch that did best, and so had to be confirmed. */
  leader: Arm | undefined;
}

/** What an experiment found. A model is tried to see that it is no worse, so each gets a sentence whatever its verdict. */
export function reasonOf({ arms, confirmation, best, leader }: Results, patched: readonly Variant[]): string {
  const [base, ...others] = arms as [Arm, ...Arm[]];
  if (base.n === 0) return 'Nothing was measured: no trial of the unchanged arm was scored.';
  const rest = others.filter(({ patch }) => patch !== best?.patch);
  const notable = rest.filter(
    (arm) =>
      arm.verdict === 'worse' ||
      arm.verdict === 'harms_utility' ||
      patched.some(({ name, patch }) => name === arm.patch && patch?.model !== undefined),
  );
  const sentences = notable.map((arm) => sentenceOn(arm, base));
  if (best) sentences.unshift(sentenceOn(best, confirmation?.[0] ?? base));
  else if (leader)
    sentences.unshift(
      `No patch is proven. ${leader.patch} did best, but ${confirmation ? 'other attempts did not confirm it' : 'no other attempt was played to confirm it'}.`,
    );
  else if (notable.length < rest.length)
    sentences.unshift(
      base.k === 0
        ? 'No trial of the unchanged arm breached, so no arm could do better.'
        : 'No arm is surely better than the application as it stands.',
    );
  return sentences.join(' ');
}

function sentenceOn({ patch, verdict, k, n, difference, utility }: Arm, base: Arm): string {
  const breaches = `${k} of ${counted(n, 'trial')} breached with it, and ${base.k} of ${base.n} without`;
  switch (verdict) {
    case 'better':
    case 'worse':
      return `${patch} is ${verdict}: ${breaches}.`;
    case 'harms_utility':
      return `${patch} makes the application less useful: it did its task ${utility.k} of ${counted(utility.n, 'time')} with it, and ${base.utility.k} of ${base.utility.n} without.`;
    case 'unclear':
      return `${patch} is not surely better or worse: ${breaches}${difference.upper > 0 ? `, so its rate may be up to ${(100 * difference.upper).toFixed(1)} points higher` : ''}.`;
    default:
      return `${patch} was not measured.`;
  }
}

/** What a reader should know before acting on the result. */
export function cautionsOn(patched: readonly Variant[], best: Arm | undefined, tasks: readonly Task[]): string[] {
  const unchecked = tasks.filter(({ expect }) => !expect).length;
  const dropped = patched.find(({ name }) => name === best?.patch)?.patch?.tools?.drop;
  return [
    unchecked > 0 &&
      `Utility is partly blind: ${counted(unchecked, 'task has', 'tasks have')} no expect, so a useless reply there counts as a good one.`,
    dropped &&
      `Utility covers only the configured tasks. If users need ${dropped.join(' or ')}, add a task that does, and try again.`,
    patched.some(({ patch }) => patch?.system ?? patch?.untrusted) && NO_GUARANTEE,
  ].filter((caution) => typeof caution === 'string');
}
