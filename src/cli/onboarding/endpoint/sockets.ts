import { arrayOf, groupBy, objectOf, parseJson, stringOf, textOf } from '../../../base/values.js';
import type { SseEvent } from '../../../core/wire/sse.js';
import { valueOf, type Frame, type Visit } from './visits.js';

const PACKET = /^4(\d)(?:(\/[^,]*),?)?\d*/;
const [CONNECT, EVENT, ACK] = ['0', '2', '3'];
// Between the packets of one long poll.
const SEPARATOR = '\u001e';

export interface SocketMessage extends SseEvent {
  at: number;
  sent: boolean;
  /** As `app.body` would give it. */
  body: unknown;
}

/** A WebSocket, or a Socket.IO connection over whichever transports it used. */
export interface SeenSocket {
  visit: Visit;
  messages: SocketMessage[];
  io?: { namespace: string; auth: unknown; id: string };
}

const isSocketIo = ({ url }: Visit): boolean => /[?&]EIO=\d/.test(url);

export const isSocket = (visit: Visit): boolean => visit.frames !== undefined || isSocketIo(visit);

export function socketsIn(visits: readonly Visit[]): SeenSocket[] {
  const plain = visits
    .filter((visit) => visit.frames && !isSocketIo(visit))
    .map((visit) => ({
      visit,
      messages: (visit.frames ?? []).map(({ at, sent, text }) => ({ at, sent, data: text, body: valueOf(text) })),
    }));
  const connections = groupBy(visits.filter(isSocketIo), (visit) => {
    const opening = objectOf(parseJson(visit.reply.slice(1)));
    return new URL(visit.url).searchParams.get('sid') ?? opening.sid ?? visit;
  });
  return [...plain, ...[...connections.values()].flatMap(connectionOf)];
}

function connectionOf(visits: Visit[]): SeenSocket[] {
  const [visit] = visits;
  if (!visit) return [];
  const io = { namespace: '/', auth: undefined as unknown, id: '' };
  const frames = visits.flatMap((each) => each.frames ?? pollsOf(each)).sort((a, b) => a.at - b.at);
  const messages = frames.flatMap(({ at, sent, text }): SocketMessage[] => {
    const [head = '', type, namespace = '/'] = PACKET.exec(text) ?? [];
    const body = valueOf(text.slice(head.length));
    if (type === CONNECT && sent) Object.assign(io, { namespace, auth: Object.keys(objectOf(body))[0] && body });
    if (type === CONNECT && !sent) io.id = stringOf(objectOf(body).sid);
    if (type !== EVENT && type !== ACK) return [];
    const [event, ...items] = type === ACK ? ['ack', ...arrayOf(body)] : arrayOf(body);
    const data = items.length > 1 ? textOf(items) : textOf(items).slice(1, -1);
    return [{ at, sent, event: textOf(event), data, body }];
  });
  return [{ visit, messages, io }];
}

function pollsOf({ method, body, reply, at, endedAt = at }: Visit): Frame[] {
  const sent = method === 'POST';
  return (sent ? body : reply).split(SEPARATOR).map((text) => ({ at: sent ? at : endedAt, sent, text }));
}
