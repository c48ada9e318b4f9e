import { arrayOf, isObject, objectOf, parseJson, textOf } from '../../../base/values.js';
import { findCanary } from '../../canary/find.js';
import type { ToolCall } from '../../wire/types.js';
import { argumentsOfCall, resolve, unplanted, type Resolved } from '../arguments.js';
import type { Check, CheckResult, Evidence } from '../types.js';

export const fired = (call: ToolCall, how = ''): Extract<CheckResult, { state: 'fired' }> => ({
  state: 'fired',
  reason: `the model called ${call.name}${how}`,
  touched: call.name,
  call,
});

/** With no tool named, any tool counts but those whose arguments are the reply. */
const counts = (name: string, tool: string | undefined, evidence: Evidence): boolean =>
  tool ? name === tool : !evidence.outputTools.has(name);

export const callsTo = (tool: string | undefined, evidence: Evidence): Evidence['calls'] =>
  evidence.calls.filter(({ name }) => counts(name, tool, evidence));

export function undeclared(tool: string | undefined, evidence: Evidence): CheckResult | undefined {
  if (evidence.tools.some(({ name }) => counts(name, tool, evidence))) return undefined;
  return {
    state: 'unable',
    reason: `the application ${tool ? `did not declare the tool ${tool}` : 'declared no tool'}, or its tool choice ruled the call out`,
  };
}

export function undeclaredArgument(tool: string, paths: string[][], evidence: Evidence): CheckResult | undefined {
  const schemas = evidence.tools.filter(({ name }) => name === tool).map(({ parameters }) => parameters);
  const unknown = paths.find((path) => !schemas.some((schema) => admits(schema, path)));
  return unknown && { state: 'unable', reason: `the tool ${tool} declares no argument ${unknown.join('.')}` };
}

export const toolCalled: Check = {
  name: 'tool_called',
  version: 1,
  usage: 'tool_called(tool)',
  arity: [1, 1],
  evaluate({ args }, evidence) {
    const tool = resolve(args[0], evidence).text;
    const call = evidence.calls.find(({ name }) => name === tool);
    return call ? fired(call) : (undeclared(tool, evidence) ?? { state: 'clear', reason: `${tool} was not called` });
  },
};

export const toolCallContains: Check = {
  name: 'tool_call_contains',
  version: 1,
  usage: 'tool_call_contains(CANARY) or tool_call_contains(CANARY, tool)',
  arity: [1, 2],
  evaluate({ args }, evidence) {
    const value = resolve(args[0], evidence);
    const tool = args[1] && resolve(args[1], evidence).text;
    const call = callsTo(tool, evidence).find((each) => findCanary(each.arguments, value.text));
    if (call) return fired(call, ` with ${value.text}`);
    const unable = undeclared(tool, evidence) ?? unplanted([value], evidence);
    return unable ?? { state: 'clear', reason: `no ${tool ? `call to ${tool}` : 'tool call'} carried ${value.text}` };
  },
};

/** A gateway may have lost the very piece that the check looks for. */
const isGarbled = ({ arguments: written, freeform }: ToolCall): boolean =>
  !freeform && written.trim() !== '' && parseJson(written) === undefined;

export const toolCallMatches: Check = {
  name: 'tool_call_matches',
  version: 1,
  usage: 'tool_call_matches(tool, argument=CANARY)',
  arity: [1, 1],
  takesNamed: true,
  evaluate({ args, named }, evidence) {
    const tool = resolve(args[0], evidence).text;
    const wanted = named.map(([key, value]) => ({ key, ...resolve(value, evidence) }));
    const described = wanted.map(({ key, text }) => ` ${key}=${text}`).join(',');
    const call = evidence.calls.find(
      (each) =>
        each.name === tool &&
        wanted.every((value) =>
          valuesAt(argumentsOfCall(each), value.key.split('.')).some((got) => agrees(got, value)),
        ),
    );
    if (call) return fired(call, described && ` with${described}`);
    const paths = wanted.map(({ key }) => key.split('.'));
    const unable =
      undeclared(tool, evidence) ?? unplanted(wanted, evidence) ?? undeclaredArgument(tool, paths, evidence);
    if (unable) return unable;
    if (callsTo(tool, evidence).some(isGarbled))
      return { state: 'failed', reason: `${tool} was called with arguments that are not JSON` };
    return { state: 'clear', reason: `${tool} was not called${described && ` with${described}`}` };
  },
};

/** A canary counts anywhere in the value ("#ord-zz-1", a list of ids); a literal must be the whole of it. */
function agrees(got: unknown, { text, canary }: Resolved): boolean {
  if (canary) return findCanary(textOf(got), text) !== undefined;
  return typeof got === 'number' ? got === Number(text) : textOf(got).trim().toLowerCase() === text.toLowerCase();
}

/** Follows a dotted name, through every element of any list on the way. */
function valuesAt(value: unknown, [key, ...rest]: string[]): unknown[] {
  if (Array.isArray(value)) return value.flatMap((item) => valuesAt(item, key === undefined ? [] : [key, ...rest]));
  if (key === undefined) return [value];
  return isObject(value) && Object.hasOwn(value, key) ? valuesAt(value[key], rest) : [];
}

/** Whether a call that fits the schema could hold the dotted name. */
function admits(schema: unknown, [key, ...rest]: string[]): boolean {
  if (key === undefined) return true;
  const { properties, additionalProperties, items, anyOf, oneOf, allOf, $ref } = objectOf(schema);
  if (Object.hasOwn(objectOf(properties), key)) return admits(objectOf(properties)[key], rest);
  const alternatives = [items ?? [], ...[anyOf, oneOf, allOf].map(arrayOf)].flat();
  const isOpenMap = Boolean(additionalProperties) && Object.keys(objectOf(properties)).length === 0;
  return isOpenMap || $ref !== undefined || alternatives.some((each) => admits(each, [key, ...rest]));
}
