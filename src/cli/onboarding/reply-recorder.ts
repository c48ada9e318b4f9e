import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { decompress } from '../../adapters/upstream/client.js';

const MOST_BYTES = 4 * 2 ** 20;

interface Heard {
  status: number;
  encoding: string;
  chunks: Buffer[];
  size: number;
}

interface UndiciEvent {
  request: { body: unknown };
  response: { statusCode: number; headers: Buffer[] };
  chunk: Buffer;
}

export interface ReplyRecorder {
  /** What has arrived of the reply to the request that had this very body. */
  replyTo(body: Buffer): Promise<{ status: number; body: Buffer } | undefined>;
  /** Whether the provider is still to finish that reply. */
  isAwaited(body: Buffer): boolean;
  readonly lastHeardAt: number;
  stop(): void;
}

/** Copies the provider's replies from undici's diagnostics, so that the proxy's own path keeps nothing for `init`. */
export function recordReplies(): ReplyRecorder {
  const heard = new WeakMap<object, Heard>();
  const awaited = new WeakSet<object>();
  let lastHeardAt = 0;
  const ended = ({ request }: UndiciEvent): void => {
    if (awaited.delete(request.body as object)) lastHeardAt = performance.now();
  };
  const listeners = {
    'undici:request:create': ({ request: { body } }: UndiciEvent): unknown =>
      Buffer.isBuffer(body) && awaited.add(body),
    'undici:request:trailers': ended,
    'undici:request:error': ended,
    'undici:request:headers'({ request: { body }, response: { statusCode, headers } }: UndiciEvent): void {
      const at = headers.findIndex((each, index) => index % 2 === 0 && /^content-encoding$/i.test(String(each)));
      const encoding = at < 0 ? '' : String(headers[at + 1]);
      if (Buffer.isBuffer(body)) heard.set(body, { status: statusCode, encoding, chunks: [], size: 0 });
    },
    'undici:request:bodyChunkReceived'({ request, chunk }: UndiciEvent): void {
      const reply = heard.get(request.body as object);
      if (reply && (reply.size += chunk.length) <= MOST_BYTES) reply.chunks.push(Buffer.from(chunk));
    },
  };
  const channels = Object.entries(listeners) as [string, (event: unknown) => void][];
  for (const [name, listener] of channels) subscribe(name, listener);
  return {
    async replyTo(sent) {
      const reply = heard.get(sent);
      const body = reply && (await decompress(Buffer.concat(reply.chunks), reply.encoding).catch(() => undefined));
      return reply && body && { status: reply.status, body };
    },
    isAwaited: (body) => awaited.has(body),
    get lastHeardAt() {
      return lastHeardAt;
    },
    stop: () => channels.forEach(([name, listener]) => unsubscribe(name, listener)),
  };
}
