import { setTimeout as sleep } from 'node:timers/promises';
import { retryAfterMs } from '../../../base/http.js';
import { matches } from '../../../base/matcher.js';
import type { PollConfig } from '../../../adapters/config/sections/app-requests.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import { FaultError, faultOf } from '../../../core/fault/fault.js';
import type { AppResponse } from './client.js';
import { stopsReply } from './read-reply.js';

// Pauses double from this, so that a quick application costs little time and a slow one few requests.
const FIRST_PAUSE_MS = 50;
// A job's record may be written a moment after it was accepted, but a wrong path must not cost the whole time-out.
const MOST_NOT_FOUND = 6;

export interface Polling {
  app: AppConfig;
  poll: PollConfig;
  fetch(): Promise<AppResponse>;
  /** Whether a response that says "done" may still be that of the turn before. */
  isStale(response: AppResponse): boolean;
  quote: (text: string) => string;
  signal: AbortSignal;
}

/** Asks until the application has finished or failed, and gives that response. */
export async function pollForReply(polling: Polling): Promise<AppResponse> {
  const { app, poll, signal } = polling;
  const deadline = Date.now() + app.timeout_seconds * 1000;
  let [pause, notFound] = [FIRST_PAUSE_MS, 0];
  for (let wait = 0; ; pause *= 2) {
    wait = Math.min(Math.max(wait, Math.min(pause, poll.every_seconds * 1000)), deadline - Date.now());
    await sleep(Math.max(0, wait), undefined, { signal });
    const response = await polling.fetch();
    const { status, body: text } = response;
    const isOver = matches(poll.until, { text, status }) || stopsReply(app, text, status);
    if (isOver && !polling.isStale(response)) return response;
    // Sending the turn again, as a rate limit usually asks, would start the work twice.
    const isEarly = status < 300 || status === 429 || (status === 404 && (notFound += 1) < MOST_NOT_FOUND);
    if (!isOver && !isEarly) return response;
    if (Date.now() >= deadline) {
      const summary = `app.poll.until did not hold within app.timeout_seconds (${app.timeout_seconds}); the last response was`;
      throw new FaultError(
        faultOf('app_timeout', summary, polling.quote(text), 'Correct app.poll.until, or raise timeout_seconds.'),
      );
    }
    wait = retryAfterMs(response.headers, Date.now()) ?? 0;
  }
}
