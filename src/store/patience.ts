import { AsyncLocalStorage } from 'node:async_hooks';

const patience = new AsyncLocalStorage<AbortSignal>();

/**
 * Within `work`, a call that finds Redis down waits for it to return, until `signal` aborts. Elsewhere it is a 503.
 * Whatever `work` leaves running waits no longer than `work` does, so that no shutdown waits for an outage to end.
 */
export function patiently<T>(signal: AbortSignal, work: () => Promise<T>): Promise<T> {
  const ended = new AbortController();
  return patience.run(AbortSignal.any([signal, ended.signal]), work).finally(() => ended.abort());
}

export const isPatient = (): boolean => patience.getStore()?.aborted === false;
