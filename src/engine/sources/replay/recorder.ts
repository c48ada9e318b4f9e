import { setImmediate as nextTurn } from 'node:timers/promises';
import PQueue from 'p-queue';
import type { Logger } from 'pino';
import { pathOf, type HttpRequest } from '../../../base/http.js';
import { seededRandom } from '../../../base/random.js';
import type { CaptureConfig } from '../../../adapters/config/sections/replay.js';
import type { Store } from '../../../adapters/store/store.js';
import { CaptureReader } from './capture-reader.js';
import { CaptureStore, nameOf } from './capture-store.js';
import type { Capture, InjectScope } from './capture.js';
import { withoutSideRequests } from './side-requests.js';
import type { WithheldKeys } from './withheld-keys.js';

// These bound what capture can cost, however heavy the traffic: the rest of a burst is passed over.
const FLUSH_EVERY_MS = 500;
const MOST_PENDING = 128;
const MOST_PENDING_BYTES = 32 * 2 ** 20;
const LARGEST_BODY_BYTES = 2 ** 20;
const MOST_LOGINS = 64;
// Twice the most conversations that can be configured.
const MOST_KEY_SETS = 2000;

/**
 * Keeps a bounded sample of one revision's conversations. All its work is done off the request's path, in steps between
 * which other requests are served.
 */
export class Recorder {
  readonly #captures: CaptureStore;
  readonly #reader: CaptureReader;
  /** The latest URL and headers seen on each path. They hold the credentials, and never leave memory. */
  readonly #logins = new Map<string, Pick<HttpRequest, 'url' | 'headers'>>();
  /** Nor do the keys of bodies. The one seen last is last. */
  readonly #keys = new Map<string, WithheldKeys>();
  readonly #pending: HttpRequest[] = [];
  #pendingBytes = 0;
  #timer: NodeJS.Timeout | undefined;
  readonly #flushes = new PQueue({ concurrency: 1 });

  constructor(
    store: Store,
    scope: string,
    readonly limits: CaptureConfig,
    inject: InjectScope,
    private readonly log: Logger,
  ) {
    this.#captures = new CaptureStore(store, scope, limits);
    this.#reader = new CaptureReader(inject, log);
  }

  note(request: HttpRequest): void {
    const { length } = request.body;
    if (this.#pending.length >= MOST_PENDING || length > LARGEST_BODY_BYTES) return;
    if (this.#pendingBytes + length > MOST_PENDING_BYTES) return;
    this.#pending.push(request);
    this.#pendingBytes += length;
    this.#timer ??= setTimeout(() => void this.flush(), FLUSH_EVERY_MS).unref();
  }

  loginFor(url: string): Pick<HttpRequest, 'url' | 'headers'> | undefined {
    return this.#logins.get(pathOf(url));
  }

  keysFor(id: string): WithheldKeys | undefined {
    return this.#keys.get(id);
  }

  /** This revision's conversations. */
  async list(): Promise<Capture[]> {
    await this.flush();
    return withoutSideRequests(await this.#captures.list());
  }

  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    return this.#flushes
      .add(() => this.#storePending())
      .catch((error: unknown) => this.log.warn({ err: error }, 'captured traffic could not be stored'));
  }

  prune(): Promise<void> {
    return this.#captures.prune();
  }

  async #storePending(): Promise<void> {
    const batch = new Map<string, Capture[]>();
    this.#pendingBytes = 0;
    for (const request of this.#pending.splice(0)) {
      const capture = await this.#capture(request);
      if (capture) batch.set(nameOf(capture), [...(batch.get(nameOf(capture)) ?? []), capture]);
    }
    for (const captures of [...batch.values()].slice(-this.limits.max_conversations)) {
      await nextTurn();
      await this.#captures.add(captures);
    }
    if (batch.size > 0) await this.prune();
  }

  async #capture(request: HttpRequest): Promise<Capture | undefined> {
    const { capture, withheld } = (await this.#reader.read(request)) ?? {};
    if (!capture) return undefined;
    if (this.#logins.size >= MOST_LOGINS) this.#logins.clear();
    this.#logins.set(pathOf(request.url), { url: request.url, headers: request.headers });
    if (withheld) this.#keep(withheld);
    // Sampled by conversation, so that a kept one has all its requests and is kept in the next build too.
    return seededRandom(capture.id)() < this.limits.sample ? capture : undefined;
  }

  #keep(keys: WithheldKeys): void {
    this.#keys.delete(keys.id);
    this.#keys.set(keys.id, keys);
    if (this.#keys.size > MOST_KEY_SETS) this.#keys.delete(this.#keys.keys().next().value as string);
  }
}
