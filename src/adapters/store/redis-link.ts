import { EventEmitter, once } from 'node:events';
import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redis, type RedisOptions } from 'ioredis';
import { RequestError } from '../../base/errors.js';
import { messageOf } from '../../base/values.js';
import { patienceOfCaller } from './patience.js';

/** Raised only for a layout that an older release would misread: every older replica, of any target, then stops working. */
const FORMAT = 1;
const FORMAT_KEY = 'siskin:format';
const RETRY_MS = 250;
// A server that is frozen, or cut off without a reset, looks connected until a reply is overdue.
const SILENCE_MS = 5000;
// A queue's worker blocks for up to ten seconds on purpose.
const BLOCKED_SILENCE_MS = 12_000;
const UNANSWERED = 'it has not answered yet';

/** Says so where the address is of a kind of server that Siskin does not follow to the data. */
function causeOf(error: unknown): string {
  const message = messageOf(error);
  if (/^(MOVED|CLUSTERDOWN) /.test(message)) return `${message}; Siskin needs one primary, not a Redis Cluster`;
  return /^ERR unknown command .get/.test(message) ? "it is a Sentinel; give the primary's own address" : message;
}

/** A front end that routes by name needs the name in the TLS handshake, and Node sends none unless it is told to. */
function tlsFor(url: string): RedisOptions {
  const { protocol, hostname } = new URL(url);
  if (protocol !== 'rediss:') return {};
  return { tls: isIP(hostname) || hostname.startsWith('[') ? {} : { servername: hostname } };
}

/** The connection to Redis. It never gives up reconnecting. Emits `up`, and `down` with the cause. */
export class RedisLink extends EventEmitter<{ up: []; down: [cause: string] }> {
  readonly #client: Redis;
  readonly #others: Redis[] = [];
  readonly #waiting = new Set<(error: Error) => void>();
  #cause: string | undefined = UNANSWERED;
  #closed = false;

  private constructor(private readonly url: string) {
    super();
    this.#client = this.connect({ enableOfflineQueue: false, maxRetriesPerRequest: 0, socketTimeout: SILENCE_MS });
    this.#client
      .on('ready', () => void this.#admit())
      .on('error', (error) => this.#drop(messageOf(error)))
      .on('close', () =>
        this.#drop(
          this.#cause === UNANSWERED
            ? 'it closed the connection without an answer'
            : (this.#cause ?? 'the connection closed'),
        ),
      );
  }

  /** Resolves once the first try to connect has ended, either way, or has taken `waitMs`. */
  static async open(url: string, waitMs = 2 * SILENCE_MS): Promise<RedisLink> {
    const link = new RedisLink(url);
    await Promise.race([once(link, 'up'), once(link, 'down'), sleep(waitMs, undefined, { ref: false })]);
    return link;
  }

  /** Why Redis cannot be used, while it cannot. */
  get cause(): string | undefined {
    return this.#cause;
  }

  /** Another connection, for a subscriber or a queue. It closes with this one. */
  connect(options: RedisOptions): Redis {
    const client = new Redis(this.url, {
      retryStrategy: () => RETRY_MS,
      connectTimeout: SILENCE_MS,
      socketTimeout: BLOCKED_SILENCE_MS,
      // After a failover, the old primary is still there and takes no writes.
      reconnectOnError: ({ message }) => message.startsWith('READONLY') && 2,
      ...tlsFor(this.url),
      ...options,
    });
    // The main connection reports for all of them.
    client.on('error', () => undefined);
    this.#others.push(client);
    return client;
  }

  /** `work` may run more than once, and may have taken effect although it failed. */
  async call<T>(work: (redis: Redis) => Promise<T>): Promise<T> {
    const isPatient = patienceOfCaller();
    for (;;) {
      try {
        return await this.#whileUp(work);
      } catch (error) {
        const isRefusal = (error as Error).name === 'ReplyError';
        if (!isPatient() || isRefusal || this.#closed)
          throw new RequestError('unavailable', `Redis is unavailable: ${this.#cause ?? causeOf(error)}`);
        await sleep(RETRY_MS);
      }
    }
  }

  close(): void {
    this.#closed = true;
    this.removeAllListeners();
    this.#drop('Siskin is shutting down');
    for (const client of this.#others) client.disconnect();
  }

  #whileUp<T>(work: (redis: Redis) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      if (this.#cause !== undefined) return reject(new Error(this.#cause));
      this.#waiting.add(reject);
      void work(this.#client)
        .then(resolve, reject)
        .finally(() => this.#waiting.delete(reject));
    });
  }

  async #admit(): Promise<void> {
    try {
      // The client itself would carry on in database 0 if the server has no other.
      if (this.#client.options.db) await this.#client.select(this.#client.options.db);
      const stored = await this.#client.get(FORMAT_KEY);
      if (stored === null) await this.#client.set(FORMAT_KEY, FORMAT, 'NX');
      if (Number(stored) > FORMAT)
        return this.#drop(`its data has format ${stored}, newer than this release reads (${FORMAT}); upgrade Siskin`);
      this.#cause = undefined;
      this.emit('up');
    } catch (error) {
      this.#drop(causeOf(error));
      if (!this.#closed) this.#client.disconnect(true);
    }
  }

  #drop(cause: string): void {
    const changed = cause !== this.#cause;
    this.#cause = cause;
    for (const reject of this.#waiting) reject(new Error(cause));
    this.#waiting.clear();
    if (changed) this.emit('down', cause);
  }
}
