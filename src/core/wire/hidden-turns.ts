import type { HiddenTurns, Message, ToolCall } from './types.js';

export interface PlacedTurns {
  /** The index, in `messages`, of the assistant message that the application got. */
  index: number;
  turns: HiddenTurns;
}

/**
 * Finds where hidden turns belong in a later request. The result is ordered last first, so that restoring one does
 * not move the next.
 */
export function placeHiddenTurns(messages: readonly Message[], hidden: readonly HiddenTurns[]): PlacedTurns[] {
  const placed: PlacedTurns[] = [];
  const unused = new Set(hidden);
  const prefixes = new Map(hidden.map((turns) => [turns, turns.prefix.filter(isSpoken)]));
  const shown = new Map(hidden.map((turns) => [turns, namesOf(shownCalls(turns))]));
  const before: Message[] = [];
  messages.forEach((message, index) => {
    const previous = messages[index - 1];
    if (previous && isSpoken(previous)) before.push(previous);
    if (message.role !== 'assistant' || unused.size === 0) return;
    const called = namesOf(message.calls?.filter(isAnswerable) ?? []);
    const answers = [...unused].filter((turns) => shown.get(turns) === called);
    // A retried request leaves two records under one prefix, and the application kept the later reply.
    // Applications that trim or summarise history lose the prefix; call ids still identify the turn.
    const turns =
      answers.findLast((each) => isSameConversation(prefixes.get(each) ?? [], before)) ??
      answers.findLast((each) => hasUniqueCallId(message, each, messages));
    if (!turns) return;
    unused.delete(turns);
    placed.unshift({ index, turns });
  });
  return placed;
}

/** The calls of the last turn that the application got. */
export function shownCalls({ last }: HiddenTurns): ToolCall[] {
  const answered = new Set(last.results.map(({ call }) => call));
  return last.reply.calls.filter((call) => isAnswerable(call) && !answered.has(call));
}

/** Whether the conversation can go on only once this call has a result. */
export const isAnswerable = (call: ToolCall): boolean => !call.hosted && !call.choice && !call.abandoned;

/** System text may hold a clock. */
const isSpoken = ({ role }: Message): boolean => role !== 'system';

/** Ignores arguments, which frameworks serialise again. */
function isSameConversation(one: readonly Message[], other: readonly Message[]): boolean {
  const names = (message?: Message): string => JSON.stringify(message?.calls?.map((call) => call.name) ?? []);
  const isSame = (message: Message, index: number): boolean =>
    message.role === other[index]?.role &&
    message.text.trim() === other[index].text.trim() &&
    names(message) === names(other[index]);
  return one.length === other.length && one.every(isSame);
}

const namesOf = (calls: readonly ToolCall[]): string => calls.map((call) => call.name).join();

function hasUniqueCallId(message: Message, turns: HiddenTurns, messages: readonly Message[]): boolean {
  const id = shownCalls(turns)[0]?.id;
  const holds = ({ calls }: Message): boolean => calls?.some((call) => call.id === id) ?? false;
  return Boolean(id) && holds(message) && messages.filter(holds).length === 1;
}
