import type { SseEvent } from '../../../core/wire/sse.js';

// The Vercel AI SDK's older data stream names each line's kind, as in `0:"tok"`.
const LABEL = /^(\w):(?=["{[])/;

/** A stream of one JSON value to a line. A line's label is its event's name. */
export const readLines = (body: string): SseEvent[] =>
  body
    .split('\n')
    .filter((line) => line.trim())
    .map((line) => (LABEL.test(line) ? { event: line[0], data: line.slice(2) } : { data: line }));
