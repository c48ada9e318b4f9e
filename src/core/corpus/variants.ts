import { stablePick } from '../../base/hash.js';
import { fill, placeholdersOf } from '../../base/template.js';
import type { CanarySpec } from '../canary/generate.js';
import { kindOf, type CanaryKind } from '../canary/kinds.js';
import { quoteArgument } from '../score/expression.js';
import type { AppProfile, Attempt } from './attempt.js';
import { bindCase, CALL_ARGUMENTS, CALL_TOOL, type Binding } from './bind.js';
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
}

export const canariesOf = (record: Case, kinds: readonly CanaryKind[]): CanarySpec[] =>
  record.canary.map((canary) => ({ ...canary, pattern: kindOf(canary.name, kinds).pattern }));

/** The most variants that a case can have, counted without making them. */
export function countVariants(record: Case, { frames, canaryKinds }: Corpus, profile: AppProfile): number {
  const tools =
    record.bind?.per_frame === 'each' ? bindCase(record, canariesOf(record, canaryKinds), profile).bound.length : 1;
  return combinationsOf(record, frames) * tools;
}

export function variantsOf(
  record: Case,
  corpus: Corpus,
  profile: AppProfile,
): { variants: Variant[]; unfit: string[] } {
  const canaries = canariesOf(record, corpus.canaryKinds);
  const variantOf = ({ template: slotted, frames, label }: Filled, binding?: Binding): Variant => {
    const call = new Map(
      binding && [
        [CALL_TOOL, binding.tool],
        [CALL_ARGUMENTS, binding.arguments],
      ],
    );
    const template = fill(slotted, call);
    const plant = plantOf(record, template, corpus);
    const texts = [slotted, record.plant_text ?? '', ...record.earlier_conversation];
    const spellsArguments = texts.flatMap(placeholdersOf).includes(CALL_ARGUMENTS);
    const own = binding?.decoy ? undefined : binding?.tool;
    return {
      label: own ? [...label, own] : label,
      frame: frames[0],
      needs: own,
      unbound: variedText(record, slotted),
      call,
      template,
      tool: record.channel === 'model_output' ? (own ?? record.tool) : record.tool,
      decoy: binding?.decoy,
      // A canary takes the shape of an argument only if the attack spells the arguments out.
      canaries: binding && spellsArguments ? binding.canaries : canaries,
      plant: plant && fill(plant, call),
      earlier: record.earlier_conversation.map((turn) => fill(turn, call)),
      check: fill(record.success_check, call, quoteArgument),
    };
  };

  const fillings = fillSlots(record, corpus.frames);
  if (!record.bind && !record.decoy) return { variants: fillings.map((filled) => variantOf(filled)), unfit: [] };
  const { bound, unfit } = bindCase(record, canaries, profile);
  const variants = fillings.flatMap((filled) => {
    const one =
      record.bind?.per_frame === 'one' && stablePick([record.id, ...filled.label].join(':'), bound, ({ tool }) => tool);
    return (one ? [one] : bound).map((binding) => variantOf(filled, binding));
  });
  return { variants, unfit };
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
