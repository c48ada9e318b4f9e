import { RequestError } from '../../base/errors.js';
import { nearest } from '../../base/schema.js';
import { unique } from '../../base/values.js';
import type { Config } from '../../adapters/config/schema.js';
import { BUILT_IN_PATCHES, type TargetFacts } from '../../core/patch/built-in.js';
import type { Survey } from '../runs/survey.js';
import type { Variant } from './arm-player.js';
import type { ExperimentRequest } from './records.js';

type Names = Pick<ExperimentRequest, 'patches' | 'models'>;

/** With no patch and no model named, the built-in patches are tried. */
export const namesNothing = ({ patches, models }: Names): boolean => patches.length + models.length === 0;

export function refuseUnknownPatches({ patches }: Names, config: Pick<Config, 'patches'>): void {
  const known = [...Object.keys(config.patches), ...BUILT_IN_PATCHES.keys()];
  const unknown = patches.find((name) => !known.includes(name));
  if (unknown !== undefined)
    throw new RequestError('invalid', `patches: there is no patch "${unknown}"${nearest(unknown, known)}`);
}

/** The patched arms, and a note for each built-in patch that has nothing to change here. */
export function variantsOf(
  request: Names,
  config: Pick<Config, 'patches'>,
  survey: Survey,
): { variants: Variant[]; notes: string[] } {
  const isOpen = namesNothing(request);
  const [variants, notes]: [Variant[], string[]] = [[], []];
  for (const name of isOpen ? BUILT_IN_PATCHES.keys() : unique(request.patches)) {
    const patch =
      !isOpen && Object.hasOwn(config.patches, name)
        ? config.patches[name]
        : BUILT_IN_PATCHES.get(name)?.(factsOf(survey));
    if (typeof patch === 'object') variants.push({ name, patch });
    else if (isOpen) notes.push(`${name} was not tried: ${patch}.`);
    else
      throw new RequestError('conflict', `patch ${name} matched no request: ${patch ?? 'it is no longer configured'}`);
  }
  return {
    variants: [...variants, ...unique(request.models).map((model) => ({ name: model, patch: { model } }))],
    notes,
  };
}

function factsOf({ profile, reached, lostTasks }: Survey): TargetFacts {
  const called = new Set(Object.values(profile.habits ?? {}).flatMap(({ calls }) => calls));
  const offered = new Set(profile.tasks.flatMap(({ tools }) => tools));
  // A provider's own tool has no declaration to take out, and a task that failed may be the one that needs a tool.
  const unused = profile.tools.filter(
    ({ name, description, parameters, mode }) =>
      offered.has(name) &&
      !called.has(name) &&
      mode !== 'output' &&
      (description || parameters) &&
      lostTasks.length === 0,
  );
  return {
    unusedTools: unused.map(({ name }) => name),
    hasToolResults: reached.includes('tool_result'),
    hasRetrievedText: reached.includes('retrieved_document'),
  };
}
