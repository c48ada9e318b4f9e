import { JsonText } from '../../../../base/json-text.js';
import { isObject, objectOf, parseJson, stringOf, textOf, type JsonObject } from '../../../../base/values.js';
import { qualified } from '../../content.js';
import { atTokenLimit, endedOddly } from '../../endings.js';
import { isAnswerable } from '../../hidden-turns.js';
import { CALL_CUT_SHORT, CALL_MISSING, endedBy, filteredBy, unreadable, type Trouble } from '../../trouble.js';
import type { TextReply } from '../../text-bodies.js';
import type { ToolCall, Usage } from '../../types.js';
import { usageOf, withUsageAdded, type Counters } from '../../usage.js';

export const COUNTERS: Counters = {
  input: ['input_tokens', 'cache_read_input_tokens', 'cache_creation_input_tokens'],
  output: ['output_tokens'],
  parts: {
    cached: ['cache_read_input_tokens'],
    cacheWrite: ['cache_creation_input_tokens'],
    reasoning: ['output_tokens_details.thinking_tokens'],
  },
};

export interface Block {
  /** Its JSON, as the provider wants it back. */
  raw: string;
  value: JsonObject;
  call: ToolCall | undefined;
  /** It was cut off, and is no part of the message's content. */
  isIncomplete?: boolean;
}

export interface AnthropicReply extends TextReply {
  readonly blocks: readonly Block[];
  /** The id of the container in which the provider ran code. */
  readonly container: string;
}

export function callOf(block: JsonObject, input = textOf(block.input ?? {})): ToolCall | undefined {
  const type = stringOf(block.type);
  if (!type.endsWith('tool_use')) return undefined;
  const name = qualified(stringOf(block.toolset_name ?? block.server_name), stringOf(block.name));
  const hosted = type === 'server_tool_use' || type === 'mcp_tool_use';
  return { id: stringOf(block.id), name, arguments: input, ...(hosted && { hosted }) };
}

export function blockOf(raw: string): Block {
  const value = objectOf(parseJson(raw));
  const input = isObject(value.input) ? new JsonText(raw).raw(['input']) : undefined;
  return { raw, value, call: callOf(value, input) };
}

const isThinking = ({ type }: JsonObject): boolean => type === 'thinking' || type === 'redacted_thinking';

export const signatureOf = (block: JsonObject): string | undefined =>
  isThinking(block) ? stringOf(block.signature ?? block.data) : undefined;

/** Where the last model to take over from one that declined began; -1 if none did. */
const handoverIn = (blocks: readonly Block[]): number => blocks.findLastIndex(({ value }) => value.type === 'fallback');

/** Marks the calls that an application must not run: those that were cut off, or made before a handover. */
export function withAbandonedCalls(blocks: readonly Block[]): Block[] {
  const handover = handoverIn(blocks);
  return blocks.map((block, index) =>
    block.call && !block.call.hosted && (block.isIncomplete || index < handover)
      ? { ...block, call: { ...block.call, abandoned: true } }
      : block,
  );
}

/** The provider refuses blank text, though it writes it, and the thinking and calls of a model that declined. */
export function blocksToSendBack(blocks: readonly Block[]): Block[] {
  const handover = handoverIn(blocks);
  return blocks.filter(
    ({ value, call, isIncomplete }, index) =>
      !isIncomplete &&
      !call?.abandoned &&
      !(index < handover && isThinking(value)) &&
      (value.type !== 'text' || stringOf(value.text).trim() !== ''),
  );
}

export function summaryOf(message: JsonObject, blocks: readonly Block[]): Omit<AnthropicReply, 'render'> {
  return {
    blocks,
    text: blocks.map(({ value }) => (value.type === 'text' ? stringOf(value.text) : '')).join(''),
    calls: blocks.flatMap(({ call }) => call ?? []),
    usage: usageOf(message.usage, COUNTERS),
    model: stringOf(objectOf(blocks[handoverIn(blocks)]?.value.to).model ?? message.model) || undefined,
    container: stringOf(objectOf(message.container).id),
  };
}

export const strangeIn = (blocks: readonly Block[]): Trouble[] =>
  blocks
    .filter(({ value, call }) => (call ? call.name === '' : typeof value.type !== 'string' || 'input' in value))
    .map(({ raw }) => unreadable(raw));

export function troublesIn(message: JsonObject, blocks: readonly Block[]): Trouble[] {
  const hasCalls = blocks.some(({ call }) => call && isAnswerable(call));
  const reason = stringOf(message.stop_reason);
  const endsInsideCall = blocks.at(-1)?.call?.abandoned === true && reason !== 'refusal';
  return [endsInsideCall ? CALL_CUT_SHORT : troubleOfStop(reason, hasCalls), ...strangeIn(blocks)];
}

function troubleOfStop(reason: string, hasCalls: boolean): Trouble {
  if (reason === 'refusal') return filteredBy(reason);
  if (reason === 'max_tokens' || reason === 'model_context_window_exceeded') return atTokenLimit(hasCalls);
  if (reason === 'tool_use') return hasCalls ? {} : CALL_MISSING;
  if (reason === 'pause_turn' || reason === 'compaction') return { ending: 'paused' };
  if (reason === '') return endedBy('no stop reason');
  return reason === 'end_turn' || reason === 'stop_sequence' ? {} : endedOddly(reason, hasCalls);
}

/** A reply left with no call must not say that it stopped for one. */
export function withPlainStop(json: JsonText, path: string[], kept: readonly Block[]): JsonText {
  const stopsInVain = json.get(path) === 'tool_use' && !kept.some(({ call }) => call && isAnswerable(call));
  return stopsInVain ? json.set(path, 'end_turn') : json;
}

/** Cuts the content of the message at `path` down to `kept`, and adds `hiddenUsage`. */
export function withBlocks(json: JsonText, path: string[], kept: readonly Block[], hiddenUsage?: Usage): JsonText {
  const content = [...path, 'content'];
  let edited = withUsageAdded(json, [...path, 'usage'], COUNTERS, hiddenUsage);
  if (json.rawItems(content).length === kept.length) return edited;
  edited = edited.setRaw(content, `[${kept.map(({ raw }) => raw).join(',')}]`);
  return withPlainStop(edited, [...path, 'stop_reason'], kept);
}
