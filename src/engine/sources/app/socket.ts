import { setTimeout as sleep } from 'node:timers/promises';
import { publicUrl } from '../../../base/redact.js';
import { messageOf } from '../../../base/values.js';
import type { SocketConfig } from '../../../adapters/config/sections/app-requests.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import { MAX_REPLY_BYTES } from '../../../adapters/upstream/client.js';
import { LinkedAbort } from '../../../adapters/upstream/linked-abort.js';
import { codeOfAppStatus } from '../../../core/fault/codes.js';
import { FaultError, faultOf } from '../../../core/fault/fault.js';
import type { SseEvent } from '../../../core/wire/sse.js';
import { StepError, type AppClient, type AppResponse } from './client.js';
import { endsReply, picks } from './read-reply.js';
import { messageFrom } from './request.js';
import { SocketIo, socketIoUrl } from './socket-io.js';
import { HandshakeRefused, MessageSocket } from './websocket.js';

// Time for a greeting to arrive, which would otherwise be read as the reply.
const GREETING_MS = 100;

/** A conversation's socket to the application. It carries the replies, and the turns too if it is `app.url`. */
export class AppSocket {
  private constructor(
    private readonly socket: MessageSocket,
    private readonly io: SocketIo | undefined,
    private readonly client: AppClient,
  ) {}

  static async open(app: AppConfig, config: SocketConfig, client: AppClient, signal: AbortSignal): Promise<AppSocket> {
    const isIo = config.protocol === 'socket.io';
    const request = await client.prepare({ url: config.url ?? app.url, method: 'GET', headers: {} });
    for (const message of [config.auth, ...config.send]) client.keepSecretsOf(message);
    const socket = new MessageSocket(
      client.agent,
      { ...request, url: isIo ? socketIoUrl(request.url) : request.url },
      config.subprotocols.map((each) => messageFrom(each, client.values)),
    );
    const opened = new AppSocket(socket, isIo ? new SocketIo(socket, config.namespace) : undefined, client);
    const deadline = new LinkedAbort([signal], app.timeout_seconds);
    try {
      await socket.opened(deadline.signal);
      const auth = config.auth === undefined ? '' : messageFrom(config.auth, client.values);
      if (opened.io) client.values.set('socket', await opened.io.connect(auth, deadline.signal));
      for (const message of config.send) opened.#send(message);
      await sleep(GREETING_MS, undefined, { signal: deadline.signal });
      return opened;
    } catch (error) {
      socket.end();
      const name = `the socket at ${publicUrl(config.url ?? app.url)}`;
      if (deadline.timedOut) throw new FaultError(faultOf('app_timeout', `${name} did not open in time`));
      if (!(error instanceof HandshakeRefused))
        throw new FaultError(faultOf('app_unreachable', `${name} did not open`, messageOf(error)));
      const { status, headers, message: body } = error;
      const code = status < 300 ? 'app_no_route' : codeOfAppStatus(status);
      throw new StepError(faultOf(code, `${name} was refused with ${status}`, client.quote(body) || undefined), {
        status,
        headers,
        body,
      });
    } finally {
      deadline.release();
    }
  }

  get isClosed(): boolean {
    return this.socket.closed !== undefined;
  }

  /** What arrived before a turn is no part of its reply. */
  beginTurn(): void {
    this.socket.discard();
  }

  sendTurn({ reply }: AppConfig, body: unknown): void {
    // A server's handler gets one more argument if an acknowledgement is asked for, so it is only if one is awaited.
    const until = typeof reply === 'string' ? undefined : reply.until;
    this.#send(body, until !== undefined && picks(until, { event: 'ack', data: '{}' }));
  }

  /** Reads messages until one ends the reply. `app` has this turn's values filled in. */
  async reply(app: AppConfig, signal: AbortSignal): Promise<AppResponse> {
    const events: SseEvent[] = [];
    const response = (broken?: string): AppResponse => {
      const texts = (typeof app.reply === 'string' ? events.slice(-1) : events).map(({ data }) => data);
      return { status: 200, headers: {}, body: texts.join('\n'), events, broken };
    };
    const deadline = new LinkedAbort([signal], app.timeout_seconds);
    try {
      for (let size = 0; size <= MAX_REPLY_BYTES;) {
        const message = await this.socket.next(deadline.signal);
        if (message === undefined) return response(`the socket ended before the reply did: ${this.socket.closed}`);
        const event = this.io ? this.io.eventOf(message) : { data: message };
        if (!event || (app.socket?.only && !picks(app.socket.only, event))) continue;
        events.push(event);
        size += message.length;
        if (endsReply(app, event)) return response();
      }
      return response(`it is over the limit of ${MAX_REPLY_BYTES / 2 ** 20} MiB`);
    } catch (error) {
      if (!deadline.timedOut) throw error;
      const last = events.at(-1);
      const seen = last
        ? `the last message was ${[last.event, last.data].filter(Boolean).join(' ')}`
        : `no message ${app.socket?.only ? 'matched app.socket.only' : 'came'}`;
      return response(`app.timeout_seconds (${app.timeout_seconds}) ran out before a message ended it; ${seen}`);
    } finally {
      deadline.release();
    }
  }

  close(): void {
    this.socket.end();
  }

  #send(template: unknown, wantsAck = false): void {
    const message = messageFrom(template, this.client.values);
    if (this.io) this.io.emit(message, wantsAck);
    else this.socket.send(message);
  }
}
