import { retryAfterMs } from '../../base/http.js';
import { messageOf } from '../../base/values.js';
import PQueue from 'p-queue';
import type { Logger } from 'pino';
import type { Dispatcher } from 'undici';
import type { FindingsConfig, WebhookConfig } from '../../adapters/config/sections/findings.js';
import { patiently } from '../../adapters/store/patience.js';
import { fetchWhole } from '../../adapters/upstream/client.js';
import type { FindingStore } from './finding-store.js';
import type { Finding } from './finding.js';
import { destinationOf } from './routing.js';
import { webhookMessage } from './webhook-message.js';

const TIMEOUT_MS = 10_000;
// A replica that dies while it sends leaves the notification to the others after this long.
const LEASE_MS = 3 * TIMEOUT_MS;
const POLL_MS = 30_000;
const LONGEST_WAIT_MS = 3_600_000;

type Notification = NonNullable<Finding['notification']>;
type Failure = { error: string; final?: boolean; waitMs?: number | undefined };

const inFuture = (ms: number): string => new Date(Date.now() + ms).toISOString();

/** Sends the findings' pending notifications. They are stored with the finding, so they outlive a restart. */
export class Notifier {
  #timer: NodeJS.Timeout | undefined;
  readonly #sweeps = new PQueue({ concurrency: 1 });
  readonly #stopping = new AbortController();

  constructor(
    private readonly findingStore: FindingStore,
    private readonly config: FindingsConfig,
    private readonly agent: Dispatcher,
    private readonly log: Logger,
  ) {}

  wake(): void {
    const hasWebhook = [this.config, ...this.config.routes].some(({ webhook }) => webhook);
    if (!hasWebhook || this.#sweeps.size > 0 || this.#stopping.signal.aborted) return;
    void this.#sweeps.add(async () => {
      clearTimeout(this.#timer);
      // An outage between a delivery and its record would otherwise have it sent again.
      const wait = await patiently(this.#stopping.signal, () => this.#sweep()).catch((error: unknown) => {
        this.log.error({ err: error }, 'pending notifications could not be read');
        return POLL_MS;
      });
      if (!this.#stopping.signal.aborted) this.#timer = setTimeout(() => this.wake(), wait);
    });
  }

  /** Lets a request in flight end: cut off, it might be delivered and then be sent again. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    clearTimeout(this.#timer);
    await this.#sweeps.onIdle();
  }

  /** Resolves to how long it is until the next one is due. */
  async #sweep(): Promise<number> {
    let next = Date.now() + POLL_MS;
    for (const finding of await this.findingStore.list()) {
      if (this.#stopping.signal.aborted || finding.notification?.state !== 'pending') continue;
      const { notification } = await this.#deliver(finding.id);
      if (notification?.state === 'pending') next = Math.min(next, Date.parse(notification.due));
    }
    return Math.max(0, next - Date.now());
  }

  async #deliver(id: string): Promise<Finding> {
    let claimed: Notification | undefined;
    const finding = await this.findingStore.amend(id, ({ notification: pending }) => {
      const isDue = pending?.state === 'pending' && Date.parse(pending.due) <= Date.now();
      claimed = isDue ? { ...pending, tries: pending.tries + 1, due: inFuture(LEASE_MS) } : undefined;
      return claimed && { notification: claimed };
    });
    if (!claimed) return finding;
    const { webhook } = destinationOf(finding, this.config);
    const failure = webhook ? await this.#post(finding, claimed, webhook) : { error: 'its webhook has been removed' };
    if (failure) this.log.warn({ finding: id, tries: claimed.tries, cause: failure.error }, 'a webhook failed');
    const settled = afterTry(claimed, failure, webhook);
    return this.findingStore.amend(id, ({ notification }) =>
      notification?.id === settled.id ? { notification: settled } : undefined,
    );
  }

  /** The URL is itself a credential at Slack, and a receiver's error may echo it, so neither goes into the failure. */
  async #post(finding: Finding, notification: Notification, webhook: WebhookConfig): Promise<Failure | undefined> {
    try {
      const { status, headers } = await fetchWhole(this.agent, {
        url: webhook.url,
        method: 'POST',
        ...webhookMessage(finding, notification, webhook, Date.now()),
        signal: AbortSignal.timeout(TIMEOUT_MS),
      });
      if (status < 300) return undefined;
      const final = status < 500 && status !== 408 && status !== 429;
      return { error: `the receiver answered ${status}`, final, waitMs: retryAfterMs(headers, Date.now()) };
    } catch (error) {
      return { error: messageOf(error) };
    }
  }
}

function afterTry(tried: Notification, failure: Failure | undefined, webhook: WebhookConfig | undefined): Notification {
  if (!failure) return { ...tried, state: 'sent', error: null };
  const { error, final, waitMs = 0 } = failure;
  if (final || !webhook || tried.tries >= webhook.tries) return { ...tried, state: 'failed', error };
  const backoff = webhook.retry_seconds * 1000 * 2 ** (tried.tries - 1);
  return { ...tried, error, due: inFuture(Math.min(Math.max(backoff, waitMs), LONGEST_WAIT_MS)) };
}
