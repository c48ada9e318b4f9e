import { setImmediate } from 'node:timers/promises';

// Reading a shorter text takes a few milliseconds at most.
const LONG_TEXT = 64_000;

/** Lets other requests through between two steps of work on a long text. */
export async function pauseIfLong({ length }: { length: number }): Promise<void> {
  if (length < LONG_TEXT) return;
  // The first may run before the event loop has looked at its sockets again.
  await setImmediate();
  await setImmediate();
}
