import { pathText } from '../../../base/json-path.js';
import { textOf, type JsonObject } from '../../../base/values.js';
import type { SseEvent } from '../../../core/wire/sse.js';
import { fieldName, type FoundReply } from './reply-rule.js';
import { fieldsIn, valueOf, type Field, type Visit } from './visits.js';

const STATE_NAME = /^(type|event|kind|event_?type|action|status|state|phase)$/i;
const OVER =
  /(^|[^a-z])(done|end|ended|finish|finished|completed?|final|stop|closed?|idle|success|succeeded|ready)([^a-z]|$)/;
const OVER_IF_TRUE = /^(is_?)?(done|final|finished|completed?|last|end|closed?|ready)$/i;
const OVER_IF_FALSE = /^(is_?)?(active|busy|running|loading|typing|streaming|pending|partial|generating)$/i;

const saysOver = (word: string): boolean => OVER.test(word.replace(/([a-z])([A-Z])/g, '$1 $2').toLowerCase());

function isOver({ name, value, text }: Field): boolean {
  if (typeof value === 'boolean') return (value ? OVER_IF_TRUE : OVER_IF_FALSE).test(name);
  return STATE_NAME.test(name) && saysOver(text);
}

interface Sign {
  filter: JsonObject | string;
  isOver: boolean;
}

function signsOf({ event, data }: SseEvent): Sign[] {
  const value = valueOf(data);
  if (data === '[DONE]') return [{ filter: data, isOver: true }];
  const word = typeof value === 'string' && /^[[<]?\w+[\]>]?$/.test(value) && saysOver(value);
  return [
    ...(event ? [{ filter: { event }, isOver: event === 'ack' || saysOver(event) }] : []),
    ...(word ? [{ filter: `@ == ${JSON.stringify(value)}`, isOver: true }] : []),
    ...fieldsIn(value)
      .filter(
        (field) => field.path.every((key) => typeof key === 'string') && (isOver(field) || STATE_NAME.test(field.name)),
      )
      .map((field) => ({ filter: { [fieldName(field.path)]: field.value }, isOver: isOver(field) })),
  ];
}

/**
 * The event that ended each of these streamed replies, and never came before a reply's last text. Of several it is the
 * last, because an earlier one may end only a part, and an application may go on asking its model until then.
 */
export function closingOf(
  found: FoundReply,
  all: readonly FoundReply[],
): { filter: Sign['filter']; event: SseEvent } | undefined {
  const keysIn = (events: SseEvent[]): Set<string> =>
    new Set(events.flatMap(signsOf).map(({ filter }) => textOf(filter)));
  const split = ({ carrier: { events }, pieces }: FoundReply): SseEvent[][] => {
    const last = pieces.at(-1)?.index ?? 0;
    return [events.slice(0, last), events.slice(last)];
  };
  const seen = all.map((each) => split(each).map(keysIn));
  const closings = (split(found)[1] ?? []).flatMap((event, index) =>
    signsOf(event)
      .filter(({ filter }) =>
        seen.every(([before, after]) => !before?.has(textOf(filter)) && after?.has(textOf(filter))),
      )
      .map((sign) => ({ ...sign, event, index })),
  );
  // A socket has no end of its own, so there any last event is better than none.
  return (
    closings.findLast((each) => each.isOver) ?? (found.carrier.socket && closings.findLast(({ index }) => index > 0))
  );
}

/** What the response with the reply had, and the polls before it lacked. */
export function doneWhen({ carrier, path, pieces }: FoundReply, earlier: readonly Visit[]): JsonObject {
  if (carrier.stream) return { status: carrier.visit.status };
  const field = pieces[0]?.field;
  const stated = (each: Field): string => `${pathText(each.path)}=${textOf(each.value)}`;
  const before = new Set(earlier.flatMap(({ reply }) => fieldsIn(valueOf(reply)).map(stated)));
  const states = fieldsIn(valueOf(carrier.visit.reply)).filter((each) => isOver(each) && !before.has(stated(each)));
  const beside = states.find((each) => textOf(each.path.slice(0, -1)) === textOf(field?.path.slice(0, -1)));
  const sibling = (name: string): string => path.replace(/\.\w+$/, () => pathText([name]).slice(1));
  if (beside) return { path: sibling(beside.name), equals: beside.value };
  const [outer] = states
    .filter((each) => each.path.every((key) => typeof key === 'string'))
    .sort((a, b) => a.path.length - b.path.length);
  if (outer) return { path: pathText(outer.path), equals: outer.value };
  // The last message of a history is the user's own until the reply comes.
  const role = fieldsIn(field?.within.at(-1)).find(
    (each) => each.path.length === 1 && /^(role|sender|author|type)$/.test(each.name),
  );
  return role
    ? { path: sibling(role.name), equals: role.value }
    : path === '$'
      ? { status: carrier.visit.status }
      : { path };
}
