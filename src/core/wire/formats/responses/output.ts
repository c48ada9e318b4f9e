import { mapInSteps, type Steps } from '../../../../base/steps.js';
import { JsonText } from '../../../../base/json-text.js';
import { objectOf, parseJson, stringOf, textOf, type JsonObject } from '../../../../base/values.js';
import { atTokenLimit, endedOddly, kindOfEnding } from '../../endings.js';
import { isAnswerable } from '../../hidden-turns.js';
import { endedBy, filteredBy, troubleOf, unreadable, type Trouble } from '../../trouble.js';
import type { TextReply } from '../../text-bodies.js';
import type { ToolCall, ToolDeclaration, Usage } from '../../types.js';
import { usageOf, withUsageAdded, type Counters } from '../../usage.js';
import { callOf, isUnknownCall, spokenText } from './items.js';

const COUNTERS: Counters = {
  input: ['input_tokens'],
  output: ['output_tokens'],
  total: 'total_tokens',
  parts: {
    cached: ['input_tokens_details.cached_tokens'],
    cacheWrite: ['input_tokens_details.cache_write_tokens'],
    reasoning: ['output_tokens_details.reasoning_tokens'],
  },
};

export interface OutputItem {
  raw: string;
  value: JsonObject;
  call: ToolCall | undefined;
}

export interface ResponsesReply extends TextReply {
  readonly id: string;
  readonly items: readonly OutputItem[];
}

export function outputItem(raw: string, tools: readonly ToolDeclaration[]): OutputItem {
  const value = objectOf(parseJson(raw));
  return { raw, value, call: callOf(value, tools) };
}

/** The items of a response object, given as JSON. */
export const outputOf = (response: string, tools: readonly ToolDeclaration[]): Steps<OutputItem[]> =>
  mapInSteps(new JsonText(response).rawItems(['output']), (raw) => outputItem(raw, tools));

export const callsIn = (items: readonly OutputItem[]): ToolCall[] => items.flatMap(({ call }) => call ?? []);

export function summaryOf(response: JsonObject, items: readonly OutputItem[]): Omit<ResponsesReply, 'render'> {
  return {
    id: stringOf(response.id),
    items,
    text: items.map(({ value }) => spokenText(value)).join(''),
    calls: callsIn(items),
    usage: usageOf(response.usage, COUNTERS),
    model: stringOf(response.model) || undefined,
  };
}

export const strangeIn = (items: readonly OutputItem[]): Trouble[] =>
  items
    .filter(({ value, call }) => isUnknownCall(value) || call?.name === '')
    .map(({ raw }) => unreadable(`an item of an unknown kind, ${raw}`));

export function troublesIn(response: JsonObject, items: readonly OutputItem[]): Trouble[] {
  return [
    troubleOfStatus(response, items),
    ...strangeIn(items),
    ...(Array.isArray(response.output ?? (response.error && [])) ? [] : [unreadable('it has no list of output')]),
  ];
}

function troubleOfStatus(
  { error, status, incomplete_details: details }: JsonObject,
  items: readonly OutputItem[],
): Trouble {
  if (error) return troubleOf(error, 200);
  const hasCalls = callsIn(items).some(isAnswerable);
  const reason = stringOf(objectOf(details).reason);
  if (reason === 'content_filter') return filteredBy(reason);
  if (kindOfEnding(reason) === 'token_limit') return atTokenLimit(hasCalls);
  if (reason && status !== 'failed') return endedOddly(reason, hasCalls);
  if ((status ?? 'completed') !== 'completed') return endedBy(`the status ${textOf(status)}`);
  // Gateways report a completed response around a message that was cut off.
  if (items.some(({ value }) => value.type === 'message' && value.status === 'incomplete'))
    return atTokenLimit(hasCalls);
  return status == null && !hasCalls ? { ending: 'unstated' } : {};
}

export const isWithheld = ({ call }: OutputItem, withheld: ReadonlySet<ToolCall>): boolean =>
  call !== undefined && withheld.has(call);

/** A response object less the `withheld` calls, with `hiddenUsage` added. */
export function renderResponse(
  response: string,
  items: readonly OutputItem[],
  withheld: ReadonlySet<ToolCall>,
  hiddenUsage: Usage | undefined,
): string {
  const kept = items.filter((item) => !isWithheld(item, withheld)).map(({ raw }) => raw);
  const json = new JsonText(response);
  const scrubbed = kept.length === items.length ? json : json.setRaw(['output'], `[${kept.join(',')}]`);
  return withUsageAdded(scrubbed, ['usage'], COUNTERS, hiddenUsage).text;
}
