import { EventEmitter, once } from 'node:events';
import type { Duplex } from 'node:stream';
import { WebSocket, type Dispatcher } from 'undici';
import type { Headers } from '../../../base/http.js';
import { messageOf } from '../../../base/values.js';
import { MAX_REPLY_BYTES } from '../../../adapters/upstream/client.js';
import type { FilledRequest } from './request.js';

// A server that does not answer a close must not keep the connection.
const CLOSE_MS = 1000;

/** The server's answer to a handshake that it did not accept. */
export class HandshakeRefused extends Error {
  constructor(
    readonly status: number,
    readonly headers: Headers = {},
    said = '',
  ) {
    super(said);
  }
}

/** A WebSocket whose messages are taken one at a time. It goes through the dispatcher, as every request does. */
export class MessageSocket {
  /** Why no more messages will come, once that is so. */
  closed: string | undefined;
  /** Sees each message as it arrives, and says whether it has dealt with it. */
  intercept: (message: string) => boolean = () => false;
  readonly #socket: WebSocket;
  readonly #changes = new EventEmitter();
  #waiting: string[] = [];
  #taken = 0;
  #size = 0;
  #connection: Duplex | undefined;
  #failure: Error | undefined;

  constructor(agent: Dispatcher, { url, headers }: FilledRequest, protocols: string[]) {
    const address = new URL(url);
    Object.assign(address, { username: '', password: '', hash: '' });
    this.#socket = new WebSocket(address, { headers, protocols, dispatcher: agent.compose(this.#watch) });
    this.#socket.binaryType = 'arraybuffer';
    this.#socket.onopen = () => this.#changes.emit('change');
    this.#socket.onmessage = ({ data }) =>
      this.#receive(typeof data === 'string' ? data : new TextDecoder().decode(data as ArrayBuffer));
    this.#socket.onclose = ({ code, reason }) => this.end(`it closed with ${code} ${reason}`.trim());
  }

  /** Rejects with a HandshakeRefused, or with what kept the server from answering. */
  async opened(signal: AbortSignal): Promise<void> {
    if (this.#socket.readyState === WebSocket.CONNECTING) await once(this.#changes, 'change', { signal });
    if (this.closed !== undefined && !this.#connection) throw this.#failure ?? new Error(this.closed);
  }

  send(message: string): void {
    if (this.closed === undefined) this.#socket.send(message);
  }

  /** Undefined once the socket has closed and every message is taken. */
  async next(signal: AbortSignal): Promise<string | undefined> {
    signal.throwIfAborted();
    while (this.#taken === this.#waiting.length) {
      this.discard();
      if (this.closed !== undefined) return undefined;
      await once(this.#changes, 'change', { signal });
    }
    return this.#waiting[this.#taken++];
  }

  discard(): void {
    [this.#waiting, this.#taken, this.#size] = [[], 0, 0];
  }

  end(reason = 'Siskin closed it'): void {
    if (this.closed !== undefined) return;
    this.closed = reason;
    this.#socket.close(1000);
    setTimeout(() => this.#connection?.destroy(), CLOSE_MS).unref();
    this.#changes.emit('change');
  }

  #receive(message: string): void {
    if (this.closed !== undefined || this.intercept(message)) return;
    this.#size += message.length;
    if (this.#size > MAX_REPLY_BYTES) return this.end(`it sent over ${MAX_REPLY_BYTES / 2 ** 20} MiB`);
    this.#waiting.push(message);
    this.#changes.emit('change');
  }

  /** The standard interface hides a handshake's status and the cause of its failure, and both are needed for a cure. */
  readonly #watch: Dispatcher.DispatcherComposeInterceptor = (dispatch) => (options, handler) =>
    dispatch(options, {
      onRequestStart: (controller, context) => handler.onRequestStart?.(controller, context),
      onRequestUpgrade: (controller, status, headers, connection) => {
        this.#connection = connection;
        handler.onRequestUpgrade?.(controller, status, headers, connection);
      },
      onResponseStart: (controller, status, headers) => {
        this.#failure ??= new HandshakeRefused(status, headers);
        controller.abort(this.#failure);
      },
      onResponseError: (controller, error) => {
        this.#failure ??= new Error(messageOf(error));
        handler.onResponseError?.(controller, error);
      },
    });
}
