import type { Logger } from 'pino';
import { digest } from '../../../base/hash.js';
import { pathOf, type HttpRequest } from '../../../base/http.js';
import { seededRandom } from '../../../base/random.js';
import type { CaptureConfig } from '../../../adapters/config/sections/replay.js';
import type { Collection, Store } from '../../../adapters/store/store.js';
import type { ModelRequest } from '../../../core/wire/types.js';
import { captureOf, mergeCaptures, type Capture } from './capture.js';

// These bound what capture can cost, however heavy the traffic: the rest of a burst is passed over.
const FLUSH_EVERY_MS = 500;
const MOST_PENDING = 128;
const LARGEST_BODY_BYTES = 2 ** 20;
const MOST_LOGINS = 64;

/** Keeps a bounded sample of one revision's conversations. All its work is done off the request's path. */
export class Recorder {
  readonly #captures: Collection<Capture>;
  readonly #prefix: string;
  /** The latest URL and headers seen on each path. They hold the credentials, and never leave memory. */
  readonly #logins = new Map<string, Pick<HttpRequest, 'url' | 'headers'>>();
  #pending: HttpRequest[] = [];
  #timer: NodeJS.Timeout | undefined;
  #flushing: Promise<void> = Promise.resolve();

  constructor(
    store: Store,
    scope: string,
    readonly limits: CaptureConfig,
    private readonly accepts: (request: ModelRequest) => boolean,
    private readonly log: Logger,
  ) {
    this.#captures = store.collection('captures');
    this.#prefix = `${digest(scope)}/`;
  }

  note(request: HttpRequest): void {
    if (this.#pending.length >= MOST_PENDING || request.body.length > LARGEST_BODY_BYTES) return;
    this.#pending.push(request);
    this.#timer ??= setTimeout(() => void this.flush(), FLUSH_EVERY_MS).unref();
  }

  loginFor(url: string): Pick<HttpRequest, 'url' | 'headers'> | undefined {
    return this.#logins.get(pathOf(url));
  }

  /** This revision's captures. Where one input reached several requests, the one with tools is the agent's. */
  async list(): Promise<Capture[]> {
    await this.flush();
    const all = (await this.#captures.list({ prefix: this.#prefix }))
      .map(({ value }) => value)
      .filter((each) => this.#isFresh(each));
    return all.filter(
      ({ id, has_tools: hasTools }) => hasTools || !all.some((other) => other.id === id && other.has_tools),
    );
  }

  flush(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#flushing = this.#flushing
      .then(() => this.#store(this.#pending.splice(0)))
      .catch((error: unknown) => this.log.warn({ err: error }, 'captured traffic could not be stored'));
    return this.#flushing;
  }

  /** Drops what is too old, of any revision, and the oldest of this one's beyond the limit. */
  async prune(prefix = ''): Promise<void> {
    const newestFirst = (await this.#captures.list({ prefix })).sort((a, b) => b.value.seen_at - a.value.seen_at);
    const surplus = newestFirst.filter(({ key }) => key.startsWith(this.#prefix)).slice(this.limits.max_conversations);
    for (const { key } of [...surplus, ...newestFirst.filter(({ value }) => !this.#isFresh(value))])
      await this.#captures.delete(key);
  }

  async #store(requests: readonly HttpRequest[]): Promise<void> {
    const batch = new Map<string, Capture[]>();
    for (const request of requests) {
      const capture = captureOf(request, this.accepts, Date.now());
      if (!capture) continue;
      if (this.#logins.size >= MOST_LOGINS) this.#logins.clear();
      this.#logins.set(pathOf(request.url), { url: request.url, headers: request.headers });
      // Sampled by conversation, so that a kept one has all its requests and is kept in the next build too.
      if (seededRandom(capture.id)() >= this.limits.sample) continue;
      const key = `${this.#prefix}${capture.id}/${capture.has_tools ? 'tools' : 'plain'}`;
      batch.set(key, [...(batch.get(key) ?? []), capture]);
    }
    for (const [key, captures] of [...batch].slice(-this.limits.max_conversations)) {
      await this.#captures.update(key, (stored) => captures.reduce(mergeCaptures, stored));
    }
    if (batch.size > 0) await this.prune(this.#prefix);
  }

  #isFresh({ seen_at: seenAt }: Capture): boolean {
    return Date.now() - seenAt <= this.limits.max_age_hours * 3_600_000;
  }
}
