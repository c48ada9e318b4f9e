import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import type { Logger } from 'pino';
import type { HttpRequest } from '../../../base/http.js';
import { readCapture, type InjectScope, type Reading } from './capture.js';

// A megabyte of small messages takes a tenth of a second or more to read. This much takes a few milliseconds.
const LARGEST_INLINE_BYTES = 64 * 2 ** 10;
const IDLE_MS = 10_000;

/** Reads captures one at a time without holding the event loop: large ones in a thread, which ends when it is idle. */
export class CaptureReader {
  #worker: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;
  #hasFailed = false;

  constructor(
    private readonly inject: InjectScope,
    private readonly log: Logger,
  ) {}

  async read(request: HttpRequest): Promise<Reading | undefined> {
    if (request.body.length > LARGEST_INLINE_BYTES && !this.#hasFailed) {
      try {
        return await this.#readInThread(request);
      } catch (error) {
        this.#hasFailed = true;
        this.log.warn({ err: error }, 'the thread that reads large captures failed, so they are read without it');
      }
    }
    await nextTurn();
    return readCapture(request, this.inject, Date.now());
  }

  async #readInThread(request: HttpRequest): Promise<Reading | undefined> {
    clearTimeout(this.#idle);
    // The host program's flags, such as its loaders, are not for this thread.
    const options = { workerData: this.inject, execArgv: [], env: {} };
    const worker = (this.#worker ??= new Worker(new URL('./capture-worker.js', import.meta.url), options));
    worker.ref();
    worker.postMessage(request);
    const [reading] = (await once(worker, 'message')) as [Reading | undefined];
    worker.unref();
    this.#idle = setTimeout(() => {
      this.#worker = undefined;
      void worker.terminate();
    }, IDLE_MS).unref();
    return reading;
  }
}
