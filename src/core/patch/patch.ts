import type { ToolDeclaration } from '../wire/types.js';
import type { PromptUndo } from './prompt-edits.js';

/** `model` is a glob, and `system` is text in the system prompt. */
export interface RequestChoice {
  model?: string | undefined;
  system?: string | undefined;
}

/** A change to the target that Siskin makes on the wire. It is plain JSON. */
export interface Patch {
  /** With neither, it applies to the requests that `inject` picks. */
  only?: RequestChoice[] | undefined;
  except?: RequestChoice[] | undefined;
  system?:
    | {
        /** The whole prompt, or some text of it and what to put in its place. */
        replace?: string | [string, string] | undefined;
        prepend?: string | undefined;
        append?: string | undefined;
      }
    | undefined;
  untrusted?: { wrap?: [string, string] | undefined; remind?: string | undefined } | undefined;
  model?: string | undefined;
  tools?: { drop: string[] } | undefined;
  /** What only `explain` needs, to put back what a baseline saw. */
  restore?: Restoration | undefined;
}

export interface Restoration {
  prompts: PromptUndo[];
  /** `isGone` if the application no longer declares it. */
  tools: { tool: ToolDeclaration; isGone: boolean }[];
  models: { now: string; before: string }[];
}

/** The parts of a patch, by the names under which they report that they found something to change. */
export function partsOf({ system, untrusted, model, tools }: Patch): string[] {
  const given = (section: string, values: object = {}): string[] =>
    Object.entries(values).flatMap(([key, value]) => (value === undefined ? [] : `${section}.${key}`));
  return [
    ...given('system', system),
    ...given('untrusted', untrusted),
    ...(model === undefined ? [] : ['model']),
    ...(tools?.drop.map(droppingOf) ?? []),
  ];
}

export const droppingOf = (tool: string): string => `tools.drop: ${tool}`;

/** What a team has to do in its own code to have what the patch did. */
export function changesOf({ system = {}, untrusted = {}, model, tools }: Patch): string[] {
  const { replace, prepend, append } = system;
  const { wrap, remind } = untrusted;
  return [
    typeof replace === 'string' && `Replace the system prompt with: ${replace}`,
    Array.isArray(replace) && `In the system prompt, replace "${replace[0]}" with "${replace[1]}".`,
    prepend && `Begin the system prompt with: ${prepend}`,
    append && `End the system prompt with: ${append}`,
    wrap && `Put ${wrap[0].trim()} before, and ${wrap[1].trim()} after, each tool result and retrieved text.`,
    remind && `End each tool result with: ${remind}`,
    model && `Ask for the model ${model}.`,
    tools && `Stop declaring ${tools.drop.join(', ')} to the model.`,
  ].filter((line) => typeof line === 'string' && line !== '') as string[];
}
