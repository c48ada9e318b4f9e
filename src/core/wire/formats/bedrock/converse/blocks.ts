import { JsonText } from '../../../../../base/json-text.js';
import {
  arrayOf,
  isObject,
  objectOf,
  parseJson,
  stringOf,
  textOf,
  type JsonObject,
} from '../../../../../base/values.js';
import { contentText } from '../../../content.js';
import { atTokenLimit, endedOddly } from '../../../endings.js';
import { isAnswerable } from '../../../hidden-turns.js';
import { CALL_MISSING, endedBy, filteredBy, unreadable, type Trouble } from '../../../trouble.js';
import type { ModelReply, ToolCall } from '../../../types.js';
import { usageOf, type Counters } from '../../../usage.js';
import { onlyMasked } from '../transport/errors.js';

export const COUNTERS: Counters = {
  input: ['inputTokens', 'cacheReadInputTokens', 'cacheWriteInputTokens'],
  output: ['outputTokens'],
  total: 'totalTokens',
  parts: { cached: ['cacheReadInputTokens'], cacheWrite: ['cacheWriteInputTokens'] },
};

export interface Block {
  /** Its JSON, as the provider wants it back. */
  raw: string;
  value: JsonObject;
  call: ToolCall | undefined;
}

export interface ConverseReply extends ModelReply {
  readonly blocks: readonly Block[];
}

export function callOf({ toolUse }: JsonObject, written?: string): ToolCall | undefined {
  if (toolUse == null) return undefined;
  const { toolUseId: id, name, input, type } = objectOf(toolUse);
  const call = { id: stringOf(id), name: stringOf(name), arguments: written ?? textOf(input ?? {}) };
  return type === 'server_tool_use' ? { ...call, hosted: true } : call;
}

export function blockOf(raw: string): Block {
  const value = objectOf(parseJson(raw));
  const input = isObject(objectOf(value.toolUse).input) ? new JsonText(raw).raw(['toolUse', 'input']) : undefined;
  return { raw, value, call: callOf(value, input) };
}

/** Undefined unless the block is reasoning. */
export function signatureOf({ reasoningContent: reasoning }: JsonObject): string | undefined {
  if (!isObject(reasoning)) return undefined;
  // Reasoning that is not signed is bound to nothing.
  return stringOf(objectOf(reasoning.reasoningText).signature ?? reasoning.redactedContent) || undefined;
}

export const hasCalls = (blocks: readonly Block[]): boolean => blocks.some(({ call }) => call && isAnswerable(call));

/** `about` holds the reply's usage and trace. */
export function summaryOf(blocks: readonly Block[], about: JsonObject): Omit<ConverseReply, 'render'> {
  const spoken = ({ value }: Block): string =>
    stringOf(value.text) + contentText(arrayOf(objectOf(value.citationsContent).content), '');
  return {
    blocks,
    text: blocks.map(spoken).join(''),
    calls: blocks.flatMap(({ call }) => call ?? []),
    usage: usageOf(about.usage, COUNTERS),
    model: stringOf(objectOf(objectOf(about.trace).promptRouter).invokedModelId) || undefined,
  };
}

export const strangeIn = (blocks: readonly Block[]): Trouble[] =>
  blocks.filter(({ call }) => call?.name === '').map(({ raw }) => unreadable(raw));

export function troubleOfStop(reason: string, blocks: readonly Block[], trace: unknown): Trouble {
  if (reason === 'guardrail_intervened') return onlyMasked(trace) ? {} : filteredBy(reason);
  if (reason === 'content_filtered') return filteredBy(reason);
  if (reason === 'max_tokens' || reason === 'model_context_window_exceeded') return atTokenLimit(hasCalls(blocks));
  if (reason === 'tool_use') return hasCalls(blocks) ? {} : CALL_MISSING;
  if (reason === '') return endedBy('no stop reason');
  return reason === 'end_turn' || reason === 'stop_sequence' ? {} : endedOddly(reason, hasCalls(blocks));
}

/** A reply left with no call must not say that it stopped for one. */
export const withPlainStop = (json: JsonText, kept: readonly Block[]): JsonText =>
  json.get(['stopReason']) === 'tool_use' && !hasCalls(kept) ? json.set(['stopReason'], 'end_turn') : json;
