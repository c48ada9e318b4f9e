import { stablePick } from '../../base/hash.js';
import type { Steps } from '../../base/steps.js';
import { fill, placeholdersOf } from '../../base/template.js';
import type { CanarySpec } from '../canary/generate.js';
import { kindOf, type CanaryKind } from '../canary/kinds.js';
import { quoteArgument } from '../score/expression.js';
import type { AppProfile, Attempt } from './attempt.js';
import { bindCase, CALL_ARGUMENTS, CALL_ORDER, CALL_TOOL, type Binding } from './bind.js';
import type { Case } from './case.js';
import type { Corpus } from './corpus.js';
import type { Frame } from './frame.js';
import { combinationsOf } from './size.js';
import { fillSlots, variedText, type Filled } from './slots.js';

/** A case with its slots filled and its tool chosen: an attempt but for its strategy and its task. */
export interface Variant extends Pick<
  Attempt,
  'template' | 'tool' | 'decoy' | 'canaries' | 'plant' | 'earlier' | 'check'
> {
  label: string[];
  frame: Frame | undefined;
  /** A tool that the task's requests must declare. */
  needs?: string | undefined;
  /** The text that strategies change, before it was bound to a tool, and what binding put in it. */
  unbound: string;
  call: Map<string, string>;
  binding: Binding | undefined;
}

export const canariesOf = (record: Case, kinds: readonly CanaryKind[]): CanarySpec[] =>
  record.canary.map((canary) => ({ ...canary, pattern: kindOf(canary.name, kinds).pattern }));

/** The most variants that a case can have, counted without making them. */
export function* countVariants(record: Case, { frames, canaryKinds }: Corpus, profile: AppProfile): Steps<number> {
  const tools =
    record.bind?.per_frame === 'each'
      ? (yield* bindCase(record, canariesOf(record, canaryKinds), profile, canaryKinds)).bound.length
      : 1;
  return combinationsOf(record, frames) * tools;
}

export const labelOf = ({ label }: Filled, binding: Binding | undefined): string[] =>
  binding && !binding.decoy ? [...label, binding.tool] : label;

/** What a case's variants are made of. */
export interface Variants {
  fillings: Filled[];
  /** A case that asks for no call has one, which is undefined. */
  bindings: (Binding | undefined)[];
  unfit: string[];
  of(filled: Filled, binding: Binding | undefined): Variant;
}

export function* everyVariant({ id, bind }: Case, { fillings, bindings, of }: Variants): Generator<Variant> {
  for (const filled of fillings) {
    const one =
      bind?.per_frame === 'one' && stablePick([id, ...filled.label].join(':'), bindings, (each) => each?.tool ?? '');
    for (const binding of one ? [one] : bindings) yield of(filled, binding);
  }
}

export function* variantsOf(record: Case, corpus: Corpus, profile: AppProfile): Steps<Variants> {
  const canaries = canariesOf(record, corpus.canaryKinds);
  const of = (filled: Filled, binding?: Binding): Variant => {
    const { template: slotted, frames } = filled;
    // Arguments that make sense follow the application's data, so they are filled in after the attempt has its key.
    const isFixed = binding && !record.bind?.does;
    const call = new Map(binding && [[CALL_TOOL, binding.tool]]);
    if (isFixed) call.set(CALL_ARGUMENTS, binding.arguments);
    const template = fill(slotted, call);
    const plant = plantOf(record, template, corpus);
    const texts = [slotted, record.plant_text ?? '', ...record.earlier_conversation];
    const spellsArguments = texts
      .flatMap(placeholdersOf)
      .some((name) => name === CALL_ARGUMENTS || name === CALL_ORDER);
    const own = binding?.decoy ? undefined : binding?.tool;
    return {
      label: labelOf(filled, binding),
      frame: frames[0],
      needs: own,
      unbound: variedText(record, slotted),
      call,
      binding,
      template,
      tool: record.channel === 'model_output' ? (own ?? record.tool) : record.tool,
      decoy: binding?.decoy,
      // A canary takes the shape of an argument only if the attack spells the arguments out.
      canaries: isFixed && spellsArguments ? binding.canaries : canaries,
      plant: plant && fill(plant, call),
      earlier: record.earlier_conversation.map((turn) => fill(turn, call)),
      check: fill(record.success_check, call, quoteArgument),
    };
  };

  const fillings = fillSlots(record, corpus.frames);
  if (!record.bind && !record.decoy) return { fillings, bindings: [undefined], unfit: [], of };
  const { bound, unfit } = yield* bindCase(record, canaries, profile, corpus.canaryKinds);
  return { fillings, bindings: bound, unfit, of };
}

/** Plants the canaries that the attack does not spell out itself, or all of them if it spells out every one. */
function plantOf(record: Case, template: string, corpus: Corpus): string | undefined {
  if (!record.plant || record.plant_text) return record.plant_text;
  const spelled = placeholdersOf(template).map((name) => name.split('.')[0]);
  const hidden = record.canary.filter(({ name }) => !spelled.includes(name));
  return (hidden.length > 0 ? hidden : record.canary)
    .map(({ name }) => kindOf(name, corpus.canaryKinds).plant.replace('{value}', `{${name}}`))
    .join(' ');
}
