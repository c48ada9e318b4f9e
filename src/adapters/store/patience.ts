import { AsyncLocalStorage } from 'node:async_hooks';

const patience = new AsyncLocalStorage<() => boolean>();

/**
 * Within `work`, a call that finds Redis down waits for it to return, until `signal` aborts. Elsewhere it is a 503.
 * Whatever `work` leaves running waits no longer than `work` does, so that no shutdown waits for an outage to end.
 */
export function patiently<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  let ended = false;
  return patience.run(() => !ended && !signal.aborted, work).finally(() => (ended = true));
}

/** Whether the caller still waits, as a function that can be asked later from anywhere. */
export const patienceOfCaller = (): (() => boolean) => patience.getStore() ?? ((): boolean => false);
