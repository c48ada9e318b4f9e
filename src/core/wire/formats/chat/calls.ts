import { arrayOf, isObject, objectOf, stringOf, textOf, type JsonObject } from '../../../../base/values.js';
import type { ToolCall } from '../../types.js';

/** Reads an entry of `tool_calls`, or a fragment of one. Some servers send `arguments` as an object. */
export function readCall(entry: unknown): ToolCall {
  const { id, custom, function: named } = objectOf(entry);
  if (isObject(custom) && !isObject(named)) {
    return { id: stringOf(id), name: stringOf(custom.name), arguments: textOf(custom.input ?? ''), freeform: true };
  }
  return { id: stringOf(id), name: stringOf(objectOf(named).name), arguments: textOf(objectOf(named).arguments ?? '') };
}

/** The calls of a whole message, with the legacy `function_call` last. */
export function callsOf(message: JsonObject): ToolCall[] {
  const legacy = isObject(message.function_call) ? [{ function: message.function_call }] : [];
  return [...arrayOf(message.tool_calls), ...legacy].map(readCall);
}

/** Whether calls stand where `callsOf` would not see them. A lenient client might. */
export function hasMisshapenCalls({ tool_calls: calls, function_call: legacy }: JsonObject): boolean {
  return isMisshapen(legacy) || !Array.isArray(calls ?? []) || arrayOf(calls).some(isMisshapenEntry);
}

const isMisshapen = (named: unknown): boolean =>
  named != null && (!isObject(named) || typeof (named.name ?? '') !== 'string' || Array.isArray(named.arguments));

const isMisshapenEntry = (entry: unknown): boolean =>
  !isObject(entry) || (entry.function != null && entry.custom != null) || isMisshapen(entry.function ?? entry.custom);
