import { createParser } from 'eventsource-parser';
import type { Steps } from '../../base/steps.js';
import { parseJson } from '../../base/values.js';
import type { TextResponse } from './text-bodies.js';

export interface SseEvent {
  event?: string | undefined;
  data: string;
}

export interface SseStream {
  events: SseEvent[];
  /** The first lines that are not part of any event. Clients differ in what they make of them. */
  strayLines: string[];
}

export const SSE_TYPE = 'text/event-stream';

// Python's clients end a line at these too. Inside data they can only cut a JSON string, whose quotes stay escaped.
// eslint-disable-next-line no-control-regex
const HIDDEN_LINE = /(?<![^\r\n])(?!data:)[^\r\n]*[\v\f\x1c-\x1e\x85\u2028\u2029]/g;

// The parser would make an error, with its stack, for each of these.
const STRAY_LINE = /(?<![^\r\n])(?!(?:data|event|id|retry)?(?:[:\r\n]|$))[^\r\n]+/g;
const MOST_STRAY_LINES = 1000;
const CHARACTERS_IN_A_STEP = 32_000;

/** Reads a whole stream. A last event that lacks its blank line counts, because some SDKs act on it. */
export function* readSse(body: string): Steps<SseStream> {
  const text = body.replace(/^\uFEFF/, '');
  const stream: SseStream = { events: [], strayLines: (text.match(HIDDEN_LINE) ?? []).slice(0, MOST_STRAY_LINES) };
  const asComment = (line: string): string => {
    if (stream.strayLines.length < MOST_STRAY_LINES) stream.strayLines.push(line);
    return ':';
  };
  const parser = createParser({
    onEvent: ({ event, data }) => stream.events.push({ event, data }),
    onError: (error) => stream.strayLines.push(error.line ?? error.message),
  });
  yield;
  const lines = `${text.replace(STRAY_LINE, asComment)}\n\n`;
  // Each piece ends with a line, so that the parser has nothing to keep and search again.
  for (let from = 0; from < lines.length;) {
    const to = lines.indexOf('\n', from + CHARACTERS_IN_A_STEP) + 1 || lines.length;
    parser.feed(lines.slice(from, to));
    from = to;
    yield;
  }
  return stream;
}

export function writeSse(events: readonly SseEvent[]): string {
  return events
    .map(({ event, data }) => `${event ? `event: ${event}\n` : ''}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`)
    .join('');
}

/** An event that is named after its `type`, as those of Responses and Anthropic Messages are. */
export const typedEvent = (data: { type: string; [key: string]: unknown }): SseEvent => ({
  event: data.type,
  data: JSON.stringify(data),
});

/** The body decides the framing: servers mislabel streams, and answer a streamed request with a whole error. */
export const isWhole = ({ status, body }: TextResponse): boolean => status !== 200 || parseJson(body) !== undefined;
