import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import PQueue from 'p-queue';
import { pause } from './pause.js';

export interface Call {
  module: string;
  name: string;
  args: unknown[];
}

const IDLE_MS = 10_000;

const oneAtATime = new PQueue({ concurrency: 1 });
let worker: Worker | undefined;
let retirement: NodeJS.Timeout | undefined;

function retire(): void {
  void worker?.terminate();
  worker = undefined;
}

async function inThread(call: Call): Promise<unknown> {
  clearTimeout(retirement);
  // The host program's flags, such as its loaders, are not for this thread.
  const thread = (worker ??= new Worker(new URL('./aside-worker.js', import.meta.url), { execArgv: [], env: {} }));
  try {
    thread.ref();
    // Copying the arguments there, and the result back, each take a turn of their own.
    const answered = once(thread, 'message');
    const [[result]] = await Promise.all([answered, pause().then(() => thread.postMessage(call))]);
    await pause();
    return result;
  } catch (error) {
    retire();
    throw error;
  } finally {
    thread.unref();
    retirement = setTimeout(retire, IDLE_MS).unref();
  }
}

/**
 * Calls a pure function in another thread, so that the application's traffic does not wait for it. `module` is the URL
 * of the module that exports it. Whatever fails there is done again here, where the caller can catch it.
 */
export function aside<A extends unknown[], R>(
  module: string,
  work: (...args: A) => R,
  ...args: A
): Promise<Awaited<R>> {
  return oneAtATime.add(() => inThread({ module, name: work.name, args })).catch(() => work(...args)) as Promise<
    Awaited<R>
  >;
}
