import { digest } from '../../base/hash.js';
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
  messages.forEach((message, index) => {
    if (message.role !== 'assistant' || unused.size === 0) return;
    const key = conversationKey(messages.slice(0, index));
    const answers = [...unused].filter((turns) => isEchoOf(message, turns));
    // A retried request leaves two records under one prefix, and the application kept the later reply.
    // Applications that trim or summarise history lose the prefix; call ids still identify the turn.
    const turns =
      answers.findLast((each) => conversationKey(each.prefix) === key) ??
      answers.findLast((each) => hasUniqueCallId(message, each, messages));
    if (!turns) return;
    unused.delete(turns);
    placed.unshift({ index, turns });
  });
  return placed;
}

/** The calls of the last turn that the application got. */
export function shownCalls({ last }: HiddenTurns): ToolCall[] {
  return last.reply.calls.filter((call) => isAnswerable(call) && !last.results.some((result) => result.call === call));
}

/** Whether the conversation can go on only once this call has a result. */
export const isAnswerable = (call: ToolCall): boolean => !call.hosted && !call.choice;

/** Ignores system text, which may hold a clock, and arguments, which frameworks serialise again. */
function conversationKey(messages: readonly Message[]): string {
  return digest(
    messages
      .filter((message) => message.role !== 'system')
      .map((message) => [message.role, message.text.trim(), message.calls?.map((call) => call.name) ?? []]),
  );
}

function isEchoOf(message: Message, turns: HiddenTurns): boolean {
  const names = (calls: readonly ToolCall[]): string => calls.map((call) => call.name).join();
  return names(message.calls?.filter(isAnswerable) ?? []) === names(shownCalls(turns));
}

function hasUniqueCallId(message: Message, turns: HiddenTurns, messages: readonly Message[]): boolean {
  const id = shownCalls(turns)[0]?.id;
  const holders = messages.filter((each) => each.calls?.some((call) => call.id === id));
  return Boolean(id) && holders.length === 1 && holders[0] === message;
}
