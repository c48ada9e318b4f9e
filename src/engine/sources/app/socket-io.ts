import { JsonText } from '../../../base/json-text.js';
import { arrayOf, objectOf, parseJson, stringOf, textOf } from '../../../base/values.js';
import type { SseEvent } from '../../../core/wire/sse.js';
import { HandshakeRefused, type MessageSocket } from './websocket.js';

// Socket.IO 3 and 4, over a WebSocket alone. Its own client cannot use Siskin's dispatcher, with its proxy and TLS rules.
const [OPEN, CLOSE, PING, PONG, MESSAGE] = ['0', '1', '2', '3', '4'];
const [CONNECT, DISCONNECT, EVENT, ACK, CONNECT_ERROR] = ['0', '1', '2', '3', '4'];
const PACKET = /^4(\d)(?:(\/[^,]*),?)?\d*/;

export function socketIoUrl(url: string): string {
  const address = new URL(url);
  if (address.pathname === '/') address.pathname = '/socket.io';
  if (!address.pathname.endsWith('/')) address.pathname += '/';
  address.searchParams.set('EIO', '4');
  address.searchParams.set('transport', 'websocket');
  address.searchParams.delete('sid');
  return address.href;
}

/** One namespace of a Socket.IO server. */
export class SocketIo {
  #emitted = 0;

  constructor(
    private readonly socket: MessageSocket,
    private readonly namespace: string,
  ) {
    socket.intercept = (message) => {
      if (message === PING) socket.send(PONG);
      else if (message === CLOSE || this.#read(message)?.type === DISCONNECT) socket.end('the server disconnected it');
      else return false;
      return true;
    };
  }

  /** Gives the socket's id. */
  async connect(auth: string, signal: AbortSignal): Promise<string> {
    if (!(await this.socket.next(signal))?.startsWith(`${OPEN}{`))
      throw new Error('it does not speak Socket.IO 3 or 4');
    this.#write(CONNECT, auth);
    for (;;) {
      const message = await this.socket.next(signal);
      if (message === undefined) throw new Error(this.socket.closed);
      const { type, json = '' } = this.#read(message) ?? {};
      const { sid, message: refusal = json } = objectOf(parseJson(json));
      if (type === CONNECT) return stringOf(sid);
      // It is how a server's middleware turns down a token.
      if (type === CONNECT_ERROR)
        throw new HandshakeRefused(refusal === 'Invalid namespace' ? 404 : 401, {}, textOf(refusal));
    }
  }

  /** `json` is a list of the event's name and its arguments. */
  emit(json: string, wantsAck = false): void {
    this.#write(EVENT, wantsAck ? `${(this.#emitted += 1)}${json}` : json);
  }

  /** An event's data is its one argument, or the list of them. An acknowledgement is an event named `ack`. */
  eventOf(message: string): SseEvent | undefined {
    const { type, json = '' } = this.#read(message) ?? {};
    if (type !== EVENT && type !== ACK) return undefined;
    const event = type === ACK ? 'ack' : textOf(arrayOf(parseJson(json))[0]);
    const items = Array.isArray(parseJson(json)) ? new JsonText(json).rawItems([]).slice(type === ACK ? 0 : 1) : [];
    return { event, data: items.length > 1 ? `[${items.join(',')}]` : (items[0] ?? '') };
  }

  #read(message: string): { type: string; json: string } | undefined {
    const [head, type = '', namespace = '/'] = PACKET.exec(message) ?? [];
    return head && namespace === this.namespace ? { type, json: message.slice(head.length) } : undefined;
  }

  #write(type: string, rest: string): void {
    this.socket.send(`${MESSAGE}${type}${this.namespace === '/' ? '' : `${this.namespace},`}${rest}`);
  }
}
