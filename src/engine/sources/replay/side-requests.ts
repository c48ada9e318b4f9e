import type { ModelRequest } from '../../../core/wire/types.js';
import type { Capture } from './capture.js';

// A prompt says what it is for at its start, and may quote only the start of a long message.
const OPENING = 400;
const QUOTED = 60;
const KEPT = 8000;
// A side request is sent at about the time of its conversation.
const NEIGHBOURS = 32;

const CHORE = /\b(titles?|tags|follow-?ups?|summar\w+|search quer\w+|classif\w+|rephrase|rewrite)\b/i;
const OF_A_CHAT = /\b(conversations?|chat (history|title)|threads?|sessions?)\b/i;

/** The text of a request with no tools that asks for a title, tags or the like for a conversation. */
export function choreTextOf({ tools, messages }: ModelRequest): string | undefined {
  const texts = tools.length > 0 ? [] : messages.filter(({ role }) => role !== 'assistant').map(({ text }) => text);
  const isChore = texts.some((text) => [CHORE, OF_A_CHAT].every((words) => words.test(text.slice(0, OPENING))));
  return isChore
    ? texts
        .map((text) => text.slice(0, KEPT))
        .join('\n')
        .slice(0, 2 * KEPT)
    : undefined;
}

/** Leaves out the requests that an application makes about a conversation, since no user sent those. */
export function withoutSideRequests(captures: readonly Capture[]): Capture[] {
  const agents = captures.filter(({ has_tools: hasTools }) => hasTools);
  const ofAgents = new Set(agents.flatMap(({ id, input }) => [id, input.trim()]));
  const inOrder = captures.toSorted((a, b) => a.seen_at - b.seen_at);
  const side = new Set(
    inOrder.filter(
      (capture, index) =>
        !capture.has_tools &&
        (ofAgents.has(capture.id) ||
          ofAgents.has(capture.input.trim()) ||
          inOrder.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS).some((other) => isAbout(capture, other))),
    ),
  );
  return captures.filter((capture) => !side.has(capture));
}

function isAbout({ chore, purpose, input }: Capture, other: Capture): boolean {
  const words = other.input.trim().slice(0, QUOTED);
  if (chore === undefined || other.chore !== undefined) return false;
  // Under the same prompt, a user who asks for a summary has the earlier turns as history, and not in the message.
  if (purpose === other.purpose) return input.slice(0, KEPT).includes(words, 1);
  return chore.includes(words) || other.input.slice(0, KEPT).includes(input.trim().slice(0, QUOTED));
}
