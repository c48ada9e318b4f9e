import { setTimeout as sleep } from 'node:timers/promises';
import pRetry from 'p-retry';

// Shared, because an error takes a stack trace.
const FAILED = new Error('the try failed');

/**
 * Does `work` again for as long as `waitAfter` gives a wait, which the other side may have named. Resolves to every
 * try, the last one first. Rejects as `work` does, or with the signal's reason.
 */
export async function retrying<T>(
  work: () => Promise<T>,
  waitAfter: (result: T, tries: number) => number | undefined,
  signal: AbortSignal,
): Promise<[T, ...T[]]> {
  const results: T[] = [];
  let wait: number | undefined;
  const attempt = async (tries: number): Promise<void> => {
    const result = await work();
    results.unshift(result);
    wait = waitAfter(result, tries);
    if (wait !== undefined) throw FAILED;
  };
  const shouldRetry = ({ error }: { error: Error }): Promise<boolean> | false =>
    error === FAILED && sleep(wait, true, { signal }).catch(() => true);
  await pRetry(attempt, { retries: Infinity, minTimeout: 0, factor: 1, shouldRetry, signal });
  return results as [T, ...T[]];
}
