import { createHash } from 'node:crypto';
import type { EventEmitter } from 'node:events';
import { IncomingMessage, type ClientRequest } from 'node:http';
import { pipeline, Transform, type Duplex } from 'node:stream';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Dispatcher } from 'undici';
import { headerOf, type Headers } from '../../base/http.js';
import type { LiveTrials } from '../../engine/trial/live-trials.js';
import { mayCross, type Sender } from '../../engine/trial/sockets.js';
import { endToEndHeaders } from '../../adapters/upstream/upstreams.js';
import { forward } from './forward.js';
import type { Ordinary } from './intake.js';

// RFC 6455, sections 1.3 and 7.4.1.
const ACCEPT_SUFFIX = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';
const [NO_STATUS, DROPPED, POLICY_VIOLATION] = [1005, 1006, 1008];
const REFUSAL = 'Siskin: a trial cannot use a WebSocket, where no tool call can be withheld; call the model over HTTP';

/** What this needs of the plugin's WebSockets. */
interface Side extends EventEmitter {
  close(code?: number, reason?: string): void;
  terminate(): void;
}

/** A WebSocket that the provider has accepted, and the application has yet to be told of. */
interface Accepted {
  url: string;
  socket: Duplex;
  headers: Headers;
  isJoined?: boolean;
}

/**
 * A request for which Node gives up the connection only if it asks for a WebSocket. Java's client offers `h2c` with
 * ordinary requests; a server may ignore the offer, and inside such a tunnel Siskin could see no trial.
 */
export class ProxyRequest extends IncomingMessage {
  declare private isOffered?: boolean;

  get upgrade(): boolean {
    if (!this.isOffered) return false;
    return this.method === 'CONNECT' || headerOf(this.headers, 'upgrade').toLowerCase() === 'websocket';
  }

  set upgrade(isOffered: boolean) {
    this.isOffered = isOffered;
  }
}

/**
 * Left alone, the plugin says yes to the application before it asks the provider, on a connection of its own. A refusal,
 * the provider's headers and its choice of protocol would all be lost. So Siskin's dispatcher shakes hands first, and
 * the plugin is given the open socket.
 */
export class WebSockets {
  readonly #accepted = new WeakMap<IncomingMessage, Accepted>();
  readonly #open = new Set<Duplex>();
  readonly #passesHeaders = new WeakSet<EventEmitter>();
  /** The plugin joins the two sides in one synchronous step, and names the request only at its start. */
  #joining!: Accepted;

  constructor(
    private readonly agent: Dispatcher,
    private readonly liveTrials: LiveTrials,
    private readonly largestMessageBytes: number,
  ) {}

  get pluginOptions(): object {
    const asItIs = {
      autoPong: false,
      perMessageDeflate: false,
      skipUTF8Validation: true,
      maxPayload: this.largestMessageBytes,
    };
    return {
      // It is never dialled.
      wsUpstream: 'ws://provider.invalid',
      wsBackpressureTimeout: Infinity,
      wsServerOptions: {
        ...asItIs,
        handleProtocols: (_offered: unknown, request: IncomingMessage) =>
          this.#accepted.get(request)?.headers['sec-websocket-protocol'] ?? false,
      },
      wsClientOptions: {
        ...asItIs,
        rewriteRequestHeaders: (_headers: unknown, { raw }: FastifyRequest) => {
          this.#joining = this.#accepted.get(raw) as Accepted;
          return {};
        },
        createConnection: () => undefined,
        finishRequest: (request: ClientRequest) => handOver(this.#joining, request),
      },
      wsHooks: {
        onConnect: (_context: unknown, app: Side, provider: Side) => this.#guard(this.#joining, app, provider),
      },
    };
  }

  isAskedFor(incoming: IncomingMessage): boolean {
    return (incoming as ProxyRequest).upgrade;
  }

  /** Asks the provider, and calls `join` if it agrees. */
  open(
    { raw: incoming, originalUrl: url }: FastifyRequest,
    reply: FastifyReply,
    work: Ordinary,
    join: () => void,
  ): void {
    const client = incoming.socket;
    const onDrain = (): boolean => work.response.emit('drain');
    client.on('drain', onDrain);
    this.#passHeaders((reply as unknown as { wsProxy: { wss: EventEmitter } }).wsProxy.wss);
    // A compressed message could not be read.
    delete work.to.headers['sec-websocket-extensions'];
    forward(this.agent, work, (socket, headers) => {
      const accepted: Accepted = { url, socket, headers };
      socket.on('error', () => socket.destroy());
      if (client.destroyed) return void socket.destroy();
      for (const side of [client, socket]) this.#open.add(side.once('close', () => this.#open.delete(side)));
      client.off('drain', onDrain).once('close', () => accepted.isJoined || socket.destroy());
      this.#accepted.set(incoming, accepted);
      if (incoming.headers['sec-websocket-key']) join();
      else this.#tunnel(accepted, client);
    });
  }

  destroyAll(): void {
    for (const socket of this.#open) socket.destroy();
  }

  #passHeaders(server: EventEmitter): void {
    if (this.#passesHeaders.has(server)) return;
    this.#passesHeaders.add(server);
    server.on('headers', (lines: string[], request: IncomingMessage) => {
      const own = linesOf(endToEndHeaders(this.#accepted.get(request)?.headers ?? {}));
      lines.push(...own.filter((line) => !line.startsWith('sec-websocket-')));
    });
  }

  /** These listeners go before the plugin's, which sends nothing to a side that is closing. */
  #guard(accepted: Accepted, app: Side, provider: Side): void {
    const { url } = accepted;
    accepted.isJoined = true;
    for (const [sender, from, to] of [
      ['application', app, provider],
      ['provider', provider, app],
    ] as const) {
      from.prependListener('message', (message: Buffer) => {
        if (mayCross(this.liveTrials, url, sender, message)) return;
        app.close(POLICY_VIOLATION, REFUSAL);
        provider.close(POLICY_VIOLATION);
      });
      // The plugin would make up a code for each of these.
      from.prependListener('close', (code: number) => {
        if (code === NO_STATUS) to.close();
        else if (code === DROPPED) to.terminate();
      });
    }
  }

  /** The plugin refuses a handshake with no key. Where the provider took one, the bytes pass as they are. */
  #tunnel({ url, socket, headers }: Accepted, client: Duplex): void {
    const guarded = (sender: Sender): Transform =>
      new Transform({
        transform: (chunk: Buffer, _encoding, next) =>
          mayCross(this.liveTrials, url, sender, chunk) ? next(null, chunk) : next(new Error(REFUSAL)),
      });
    client.write(['HTTP/1.1 101 Switching Protocols', ...linesOf(headers), '\r\n'].join('\r\n'));
    // Each socket is in the pipeline twice, which takes it past Node's warning at ten listeners.
    for (const side of [client, socket]) side.setMaxListeners(0);
    pipeline(client, guarded('application'), socket, guarded('provider'), client, () => undefined);
  }
}

/** Answers the plugin's own handshake, which was never sent, with the socket that is open already. */
function handOver({ socket, headers }: Accepted, request: ClientRequest): void {
  const key = String(request.getHeader('sec-websocket-key'));
  const answer = {
    upgrade: 'websocket',
    'sec-websocket-accept': createHash('sha1')
      .update(key + ACCEPT_SUFFIX)
      .digest('base64'),
    'sec-websocket-protocol': request.hasHeader('sec-websocket-protocol')
      ? headers['sec-websocket-protocol']
      : undefined,
  };
  request.emit('upgrade', { headers: answer }, socket, Buffer.alloc(0));
}

const linesOf = (headers: Headers): string[] =>
  Object.entries(headers).flatMap(([name, values]) => [values ?? []].flat().map((value) => `${name}: ${value}`));
