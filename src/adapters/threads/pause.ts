import { setImmediate } from 'node:timers/promises';
import type { Steps } from '../../base/steps.js';

// Reading a shorter text takes a few milliseconds at most.
export const LONG_TEXT = 64_000;
const LONGEST_TURN_MS = 5;

/** Lets other requests through. */
export async function pause(): Promise<void> {
  // The first may run before the event loop has looked at its sockets again.
  await setImmediate();
  await setImmediate();
}

/** Lets other requests through between two pieces of work on a long text. */
export async function pauseIfLong({ length }: { length: number }): Promise<void> {
  if (length >= LONG_TEXT) await pause();
}

/** Takes every step, and lets other requests through whenever a few milliseconds have passed. */
export async function withPauses<T>(steps: Steps<T>): Promise<T> {
  for (let since = performance.now(); ;) {
    const step = steps.next();
    if (performance.now() - since > LONGEST_TURN_MS) {
      await pause();
      since = performance.now();
    }
    if (step.done) return step.value;
  }
}
