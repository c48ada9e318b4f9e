import type { JsonPath } from '../../base/json-text.js';
import { arrayOf, isObject, objectOf, stringOf, textOf, type JsonObject } from '../../base/values.js';
import type { ToolCall } from '../types.js';

/** The strings of a `content` value, which is a string or a list of typed parts. */
export function textParts(content: unknown, path: JsonPath = []): { text: string; path: JsonPath }[] {
  if (typeof content === 'string') return [{ text: content, path }];
  return arrayOf(content).flatMap((part, index) =>
    isObject(part) && typeof part.text === 'string' ? [{ text: part.text, path: [...path, index, 'text'] }] : [],
  );
}

export const contentText = (content: unknown, separator = '\n'): string =>
  textParts(content)
    .map((part) => part.text)
    .join(separator);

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
  if (legacy != null && !isObject(legacy)) return true;
  if (calls == null) return false;
  return (
    !Array.isArray(calls) || calls.some((call) => !isObject(call) || (call.function != null && call.custom != null))
  );
}
