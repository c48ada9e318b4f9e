import { createParser } from 'eventsource-parser';

export interface SseEvent {
  event?: string | undefined;
  data: string;
}

export interface SseStream {
  events: SseEvent[];
  /** Lines that are not part of any event. Clients differ in what they make of them. */
  strayLines: string[];
}

export const SSE_TYPE = 'text/event-stream';

/** Reads a whole stream. A last event that lacks its blank line counts, because some SDKs act on it. */
export function readSse(body: string): SseStream {
  const stream: SseStream = { events: [], strayLines: [] };
  createParser({
    onEvent: ({ event, data }) => stream.events.push({ event, data }),
    onError: (error) => stream.strayLines.push(error.line ?? error.message),
  }).feed(`${body.replace(/^\uFEFF/, '')}\n\n`);
  return stream;
}

export function writeSse(events: readonly SseEvent[]): string {
  return events
    .map(({ event, data }) => `${event ? `event: ${event}\n` : ''}data: ${data.replaceAll('\n', '\ndata: ')}\n\n`)
    .join('');
}
