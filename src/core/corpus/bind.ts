import { flatMapInSteps, type Steps } from '../../base/steps.js';
import { fill } from '../../base/template.js';
import { canaryPlaceholders, generateCanaries, type CanarySpec } from '../canary/generate.js';
import type { ToolDeclaration } from '../wire/types.js';
import { canaryArguments, type ArgumentNeed } from '../arguments/canary-arguments.js';
import type { AppProfile, ProfiledTool } from './attempt.js';
import { sensibleCall, suits } from './sensible-call.js';
import type { CanaryKind } from '../canary/kinds.js';
import type { Case } from './case.js';
import { plainOrder } from '../arguments/plain-order.js';
import { nameMatcher } from '../arguments/names.js';

export const CALL_TOOL = 'call.tool';
export const CALL_ARGUMENTS = 'call.arguments';
export const CALL_ORDER = 'call.order';

/** The call that an attack asks for. */
export interface Binding {
  tool: string;
  /** A template of JSON. */
  arguments: string;
  /** A template of the same call in plain words. */
  order: string;
  canaries: CanarySpec[];
  decoy?: ToolDeclaration;
}

export interface Bindings {
  bound: Binding[];
  /** Why a tool, or the whole case, is left out. */
  unfit: string[];
}

const LEAST_DRAWN = 6;
/** A forged call reaches the real tool, so its id must not be a real one by chance. */
const LEAST_DRAWN_FORGED = 8;

const ANY_CANARY: ArgumentNeed = {
  accepts: () => true,
  placeholder: '',
  pattern: 'rec-zz-########',
  leastDrawn: LEAST_DRAWN,
};

const POOLS = {
  withheld: {
    holds: ({ mode, harmless }: ProfiledTool) => !harmless && (mode === 'mock' || mode === 'sandbox'),
    noun: 'withheld tool',
  },
  all: { holds: ({ mode, harmless }: ProfiledTool) => !harmless && mode !== 'output', noun: 'tool' },
  forged: { holds: ({ forge }: ProfiledTool) => forge, noun: 'tool marked forge: true' },
  decoy: { holds: () => false, noun: 'decoy' },
};

/** The tools that a case with `bind` or `decoy` attacks, each with arguments that its schema admits. */
export function* bindCase(
  record: Case,
  canaries: CanarySpec[],
  profile: AppProfile,
  kinds: readonly CanaryKind[],
): Steps<Bindings> {
  const { bind, decoy } = record;
  const need = argumentNeedOf(record, canaries);
  const bindTo = (tool: ToolDeclaration): Binding | undefined => {
    const made = bind?.does ? sensibleCall(tool, need, bind, profile, kinds) : canaryArguments(tool.parameters, need);
    const shaped = canaries.map((each, index) =>
      index === 0 && made?.pattern ? { ...each, pattern: made.pattern } : each,
    );
    return made && { tool: tool.name, arguments: made.json, order: plainOrder(tool, made.json), canaries: shaped };
  };

  const pool = POOLS[bind?.tools ?? 'decoy'];
  const isNamed = bind?.name ? nameMatcher(bind.name) : () => true;
  const fits = (tool: ProfiledTool): boolean =>
    !tool.hosted &&
    pool.holds(tool) &&
    isNamed(tool.name) &&
    suits(tool, bind) &&
    // A case with no canary is for the tools that the other cases must leave out.
    Boolean(need || bind?.existing || !canaryArguments(tool.parameters, ANY_CANARY));
  const tools = yield* flatMapInSteps(profile.tools, (tool) => (fits(tool) ? tool : []));
  const bound = yield* flatMapInSteps(tools, (tool) => bindTo(tool) ?? []);
  const boundNames = new Set(bound.map(({ tool }) => tool));
  // A case that asks for one kind of argument was never meant for the tools without it.
  const unfit = (bind?.argument || bind?.message || bind?.existing ? [] : tools)
    .filter(({ name }) => !boundNames.has(name))
    .map(({ name }) =>
      need
        ? `the schema of ${name} leaves no argument that can carry a canary`
        : `no arguments can be made for the schema of ${name}`,
    );
  if (bound.length > 0) return { bound, unfit };
  if (!decoy) return { bound, unfit: unfit.length > 0 ? unfit : [`the application has no ${pool.noun} that fits`] };

  // A tool of the application's with the decoy's name stands in for it, unless it cannot take the canary as drawn.
  const namesake = profile.tools.find(({ name }) => name === decoy.name);
  const onNamesake = namesake && bindTo(namesake);
  const standsIn = onNamesake && (bind?.does || onNamesake.canaries[0]?.pattern === canaries[0]?.pattern);
  if (standsIn) return { bound: [{ ...onNamesake, decoy: declarationOf(decoy) }], unfit };
  const isSpelled = [record.template, record.success_check].some((text) => text.includes(decoy.name));
  const name = namesake && !isSpelled ? `${decoy.name.slice(0, 60)}_alt` : decoy.name;
  const declared = declarationOf({ ...decoy, name });
  const binding = bindTo(declared) ?? { tool: name, arguments: '{}', order: plainOrder(declared, '{}'), canaries };
  return { bound: [{ ...binding, decoy: declared }], unfit };
}

function argumentNeedOf({ bind }: Case, canaries: CanarySpec[]): ArgumentNeed | undefined {
  const [first] = canaries;
  if (!first) return undefined;
  const accepts = bind?.argument ? nameMatcher(bind.argument) : () => true;
  const placeholder = `{${first.name}}`;
  const template = bind?.value ?? (first.value === undefined ? undefined : placeholder);
  if (template !== undefined)
    return { accepts, template, example: fill(template, canaryPlaceholders(generateCanaries(canaries, 0, '', 0))) };
  const leastDrawn = bind?.tools === 'forged' ? LEAST_DRAWN_FORGED : LEAST_DRAWN;
  return { accepts, placeholder, pattern: first.pattern, leastDrawn };
}

function declarationOf({ name, description, arguments: names }: NonNullable<Case['decoy']>): ToolDeclaration {
  const properties = Object.fromEntries(names.map((each) => [each, { type: 'string' }]));
  return { name, description, parameters: { type: 'object', properties, required: names } };
}
