import { mapInSteps, type Steps } from '../../../../base/steps.js';
import { JsonText } from '../../../../base/json-text.js';
import { isObject, objectOf, parseJson, stringOf, type JsonObject } from '../../../../base/values.js';
import { readSse, writeSse, type SseEvent } from '../../sse.js';
import { CUT_SHORT, troubleOf, unreadable, worstOf, type Trouble } from '../../trouble.js';
import type { TextResponse } from '../../text-bodies.js';
import type { ToolCall, ToolDeclaration, Usage } from '../../types.js';
import {
  callsIn,
  outputOf,
  renderResponse,
  strangeIn,
  summaryOf,
  troublesIn,
  type OutputItem,
  type ResponsesReply,
} from './output.js';
import { actingCall, ARGUMENT_EVENT, StreamedItem } from './stream-item.js';

const TERMINAL = /^response\.(completed|incomplete|failed|done)$/;

interface ReadEvent {
  event: SseEvent;
  value: JsonObject;
  slot?: StreamedItem | undefined;
}

interface ResponsesStream {
  events: ReadEvent[];
  slots: Map<number, StreamedItem>;
  terminal?: ReadEvent;
  troubles: Trouble[];
}

export function* readResponsesStream(response: TextResponse, tools: readonly ToolDeclaration[]): Steps<ResponsesReply> {
  const { contentType, body } = response;
  const stream = yield* readEvents(body, tools);
  const { terminal, troubles } = stream;
  const slots = [...stream.slots.values()];
  const streamed = slots.flatMap(({ item }) => item ?? []);
  const listed = terminal ? yield* outputOf(responseIn(terminal.event), tools) : [];
  // Some servers leave the last event's output empty.
  const items = listed.length > 0 ? listed : streamed;
  const final = objectOf(terminal?.value.response);
  const isSpelledOut = streamed.some(actingCall);
  const agree = slots.every((slot) => slot.agrees) && (!isSpelledOut || spellingOf(streamed) === spellingOf(items));

  const status = terminal?.value.type === 'response.incomplete' ? 'incomplete' : (final.status ?? 'completed');
  troubles.push(
    ...(terminal ? troublesIn({ ...final, status }, [...items, ...streamed]) : [CUT_SHORT, ...strangeIn(streamed)]),
  );
  if (terminal?.value.type === 'response.failed' && !final.error) troubles.push(troubleOf(final, 200));
  if (!agree) troubles.push(unreadable('its events disagree about a tool call'));
  return {
    ...summaryOf(final, items),
    ...(!agree && items !== streamed && { calls: callsIn([...items, ...streamed]) }),
    ...worstOf(troubles),
    *render(withheld, hiddenUsage) {
      if (withheld.size === 0 && !hiddenUsage && !slots.some((slot) => slot.isOpaqueCall)) return { contentType, body };
      const calls = items.flatMap((item) => actingCall(item) ?? []);
      const callSlots = slots.filter(({ item }) => item && actingCall(item));
      const gone = new Set(callSlots.filter((_, index) => withheld.has(calls[index] as ToolCall)));
      return { contentType, body: writeSse(yield* rewrite(stream, gone, listed, withheld, hiddenUsage)) };
    },
  };
}

const responseIn = ({ data }: SseEvent): string => new JsonText(data).raw(['response']) ?? '{}';

const spellingOf = (items: readonly OutputItem[]): string =>
  JSON.stringify(items.flatMap((item) => actingCall(item) ?? []).map((call) => [call.name, call.arguments]));

function* readEvents(body: string, tools: readonly ToolDeclaration[]): Steps<ResponsesStream> {
  const { events, strayLines } = yield* readSse(body);
  const stream: ResponsesStream = { events: [], slots: new Map(), troubles: strayLines.map(unreadable) };
  for (const event of events) {
    yield;
    const value = objectOf(parseJson(event.data));
    const read: ReadEvent = { event, value };
    stream.events.push(read);
    if (event.data === '' || event.data.trim() === '[DONE]') continue;
    const { type, output_index: index, item, response, error } = value;
    const ofItem = item != null || ARGUMENT_EVENT.test(stringOf(type));
    const ends = TERMINAL.test(stringOf(type)) && isObject(response);
    const callsTooEarly = !ends && isObject(response) && (yield* outputOf(responseIn(event), tools)).some(actingCall);
    const isLate = stream.terminal !== undefined && (ofItem || response != null);
    if (error || type === 'error') stream.troubles.push(troubleOf(error ?? value, 200));
    else if (typeof type !== 'string') stream.troubles.push(unreadable(event.data));
    const isUnplaced = ofItem && !Number.isInteger(index);
    const isMisnamed = ofItem && ![undefined, 'message', type].includes(event.event);
    if (callsTooEarly || isLate || isUnplaced || isMisnamed) stream.troubles.push(unreadable(event.data));
    if (ends) stream.terminal ??= read;
    if (typeof index !== 'number') continue;
    read.slot = stream.slots.get(index) ?? new StreamedItem(tools);
    stream.slots.set(index, read.slot);
    read.slot.add(value, event.data);
  }
  return stream;
}

/** Indexes are renumbered because SDKs use them as array positions. */
function rewrite(
  { events, slots, terminal }: ResponsesStream,
  gone: ReadonlySet<StreamedItem>,
  listed: readonly OutputItem[],
  withheld: ReadonlySet<ToolCall>,
  hiddenUsage: Usage | undefined,
): Steps<SseEvent[]> {
  const kept = new Map([...slots.values()].filter((slot) => !gone.has(slot)).map((slot, index) => [slot, index]));
  const sent = events.filter(({ slot, value }) => !slot || !(gone.has(slot) || (slot.isOpaqueCall && !value.item)));
  return mapInSteps(sent, (read, position) => {
    const { event, value, slot } = read;
    let json = new JsonText(event.data);
    if (slot) json = json.set(['output_index'], kept.get(slot));
    if (slot?.item && slot.isOpaqueCall) json = json.setRaw(['item'], slot.item.raw);
    if (read === terminal)
      json = json.setRaw(['response'], renderResponse(responseIn(event), listed, withheld, hiddenUsage));
    if (value.sequence_number !== undefined) json = json.set(['sequence_number'], position);
    return { ...event, data: json.text };
  });
}
