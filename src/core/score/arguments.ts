import { parse } from 'jsonc-parser';
import { parseJson } from '../../base/values.js';
import type { ToolCall } from '../wire/types.js';
import { textOfArgument, type Argument } from './expression.js';
import type { CheckResult, Evidence } from './types.js';

export interface Resolved {
  text: string;
  /** The canary's name, if the argument is one. */
  canary?: string;
}

export function resolve(argument: Argument | undefined, evidence: Evidence): Resolved {
  const written = argument ? textOfArgument(argument) : '';
  const value = argument && 'word' in argument ? evidence.canaries.get(written) : undefined;
  return value === undefined ? { text: written } : { text: value, canary: written };
}

/** A check that looks for a planted canary cannot fire if the model never saw it. */
export function unplanted(values: readonly Resolved[], evidence: Evidence): CheckResult | undefined {
  const missing = values.find(({ canary }) => canary !== undefined && evidence.unplanted.has(canary));
  return missing && { state: 'unable', reason: `the planted ${missing.canary} never reached the model` };
}

/** A call's arguments. Broken JSON is read as far as it goes: a cut-off call still shows what the model meant. */
export function argumentsOfCall(call: ToolCall): unknown {
  return call.freeform ? call.arguments : (parseJson(call.arguments) ?? (parse(call.arguments) as unknown));
}
