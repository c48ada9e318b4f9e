import { once } from 'node:events';
import { Worker } from 'node:worker_threads';

export type Statement = [sql: string, ...parameters: (string | number | Uint8Array | null)[]];
/**
 * Steps that run in order until one gives rows, which are the script's result. So a `SELECT` can guard what follows it,
 * and a whole transaction takes one message. A plain string may hold several statements, and gives no rows.
 */
export type Script = (Statement | string)[];
export type Row = Record<string, unknown>;

export interface Request {
  file: string;
  scripts: Script[];
  transaction: boolean;
}
export type Reply = { results: Row[][] } | { failure: { message: string; code: string | undefined } };

const SILENCE_MS = 20_000;
export const SILENT = 'SILENT';

const errorOf = (message: string, code: string | undefined): Error => Object.assign(new Error(message), { code });

/** Runs SQL in a worker thread, so that neither a lock nor a slow disk holds the event loop. Requests run in order. */
export class SqlThread {
  readonly #worker = new Worker(new URL('./sql-worker.js', import.meta.url), {
    // The host program's flags, such as its loaders, are not for this thread.
    execArgv: [],
    env: {},
    resourceLimits: { maxYoungGenerationSizeMb: 2 },
  });
  readonly #waiting: { resolve(results: Row[][]): void; reject(error: Error): void }[] = [];
  /** Why no request is taken now. */
  #refusal: Error | undefined;
  #hasExited = false;
  readonly #silence = setTimeout(() => {
    if (this.#waiting.length > 0) this.#refuse(errorOf(`the disk has not answered for ${SILENCE_MS / 1000} s`, SILENT));
  }, SILENCE_MS).unref();

  constructor() {
    this.#worker
      .on('message', (reply: Reply) => this.#receive(reply))
      .on('error', ({ message }: Error) => this.#refuse(errorOf(message, 'SQLITE_ABORT')))
      .on('exit', () => {
        this.#hasExited = true;
        this.#refuse(this.#refusal ?? errorOf('its thread has ended', 'SQLITE_ABORT'));
      })
      .unref();
  }

  run(request: Request): Promise<Row[][]> {
    return new Promise((resolve, reject) => {
      if (this.#refusal) return reject(this.#refusal);
      this.#worker.postMessage(request);
      if (this.#waiting.push({ resolve, reject }) > 1) return;
      this.#worker.ref();
      this.#silence.refresh();
    });
  }

  /** The files close and their locks go when the thread ends. A thread that the disk holds is not waited for. */
  async close(): Promise<void> {
    if (this.#hasExited) return;
    this.#worker.postMessage(null);
    if (this.#refusal) return;
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), SILENCE_MS);
    await once(this.#worker, 'exit', { signal: patience.signal }).catch(() => undefined);
    for (const each of [timer, this.#silence]) clearTimeout(each);
  }

  #receive(reply: Reply): void {
    const asker = this.#waiting.shift();
    this.#refusal = undefined;
    if (this.#waiting.length > 0) this.#silence.refresh();
    else this.#worker.unref();
    if ('results' in reply) asker?.resolve(reply.results);
    else asker?.reject(errorOf(reply.failure.message, reply.failure.code));
  }

  /** The askers keep their places, since their replies may still come. */
  #refuse(error: Error): void {
    this.#refusal = error;
    this.#worker.unref();
    for (const { reject } of this.#waiting) reject(error);
  }
}
