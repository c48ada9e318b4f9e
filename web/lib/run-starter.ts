import type { Run, RunRequest } from '../../src/features/runs/run.js';
import { api, isPassing, url } from './api.js';
import { lateNews } from './reader.js';

const WITHDRAWAL_TRIES = 5;
const RETRY_MS = 2000;

interface Order {
  request: Partial<RunRequest>;
  key: string;
  answer: Promise<Run>;
}

const post = ({ request, key }: Omit<Order, 'answer'>): Promise<Run> =>
  api('v1/runs', { method: 'POST', body: request, headers: { 'idempotency-key': key } });

/** Starts at most one run, however often it is asked and whichever answers are lost. */
export class RunStarter {
  /** A run that may have started, and that nobody has been shown. */
  #order: Order | undefined;

  async start(request: Order['request'], signal: AbortSignal): Promise<Run> {
    if (JSON.stringify(request) !== JSON.stringify(this.#order?.request)) this.withdraw();
    // `randomUUID` is missing from a page that is served by plain HTTP.
    const key = this.#order?.key ?? `page-${crypto.getRandomValues(new Uint32Array(4)).join('-')}`;
    this.#order = { request, key, answer: post({ request, key }) };
    const run = await this.#order.answer;
    signal.throwIfAborted();
    this.#order = undefined;
    return run;
  }

  /** A request cannot be called back, so the run that it started is cancelled. */
  withdraw(): void {
    if (this.#order) void cancel(this.#order);
    this.#order = undefined;
  }
}

async function cancel(order: Order): Promise<void> {
  for (let tries = 0; tries < WITHDRAWAL_TRIES; tries += 1) {
    try {
      // Only the same request under the same key tells which run a lost answer was about.
      const { id } = await (tries === 0 ? order.answer : post(order));
      return void (await api(url`v1/runs/${id}`, { method: 'DELETE' }));
    } catch (error) {
      if (!isPassing(error)) return;
      if (tries > 0) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
  lateNews.set('A run may have started before you cancelled it. Look for it under Runs.');
}
