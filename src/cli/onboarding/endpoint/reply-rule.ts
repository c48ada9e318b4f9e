import { atOnce } from '../../../base/steps.js';
import { headerOf } from '../../../base/http.js';
import { pathText } from '../../../base/json-path.js';
import { stringsIn } from '../../../base/json-text.js';
import { groupBy, isObject, objectOf, parseJson, stringOf, unique, type JsonObject } from '../../../base/values.js';
import { readSse, SSE_TYPE, type SseEvent } from '../../../core/wire/sse.js';
import { isBesideReply, isReplyName, looksLikeReceipt } from '../../../engine/sources/app/guess-reply.js';
import { readLines } from '../../../engine/sources/app/lines.js';
import { wordsIn } from '../../../engine/trial/answering.js';
import { isSocket, type SeenSocket } from './sockets.js';
import { looksLikeId, roleOf, type Turn } from './turns.js';
import { fieldsIn, valueOf, type Field, type Visit } from './visits.js';

const KIND_NAME = /^(type|event|kind|event_?type|action)$/i;
const ONE_OF_SEVERAL = /^(choices|candidates|generations)$/;
const MOST_EVENTS = 5000;
const MOST_LATER_VISITS = 100;
// Below this a text shares a few words with the model's, as a title or a quoted document does.
const LEAST_LIKENESS = 0.45;

/** Something that came from the application after a turn. */
export interface Carrier {
  visit: Visit;
  socket?: SeenSocket;
  stream?: 'sse' | 'ndjson';
  /** A whole body is one event. */
  events: SseEvent[];
}

/** Where a turn's reply was. */
export interface FoundReply {
  turn: Turn;
  carrier: Carrier;
  text: string;
  path: string;
  where: JsonObject;
  /** Each event repeats the text so far. */
  isCumulative: boolean;
  /** The events that hold it, by index, each with its field. */
  pieces: { index: number; field: Field }[];
  score: number;
}

export function carrierOf(visit: Visit): Carrier {
  const { reply, replyHeaders } = visit;
  const whole = { visit, events: [{ data: reply }] };
  if (
    headerOf(replyHeaders, 'content-type').startsWith(SSE_TYPE) ? /^data:/m.test(reply) : /^(data|event):/.test(reply)
  )
    return { visit, stream: 'sse', events: atOnce(readSse(reply)).events };
  const isLines = /ndjson|jsonl/.test(headerOf(replyHeaders, 'content-type'));
  if (parseJson(reply) !== undefined && !isLines) return whole;
  const lines = readLines(reply);
  const isJson = ({ event, data }: SseEvent): boolean => event !== undefined || isObject(parseJson(data));
  return lines.length > 0 && lines.slice(0, 2).every(isJson) ? { visit, stream: 'ndjson', events: lines } : whole;
}

export function carrierOn(socket: SeenSocket, turn: Turn): Carrier {
  const events = socket.messages.filter(({ sent, at }) => !sent && at >= turn.at && at < turn.until);
  return { visit: socket.visit, socket, events };
}

export const visitsAfter = (turn: Turn, visits: readonly Visit[]): Visit[] =>
  visits.filter((each) => each !== turn.visit && !isSocket(each) && each.at >= turn.at && each.at < turn.until);

/** The text that is most like the model's, in the turn's response, on a socket or in a later response. */
export function findReply(
  turn: Turn,
  visits: readonly Visit[],
  sockets: readonly SeenSocket[],
): FoundReply | undefined {
  const later = visitsAfter(turn, visits).filter(
    // A request that holds the reply is saving it.
    ({ status, reply, replyHeaders, body }) =>
      status < 300 && reply !== '' && body.length < 500 && !/html/.test(headerOf(replyHeaders, 'content-type')),
  );
  const likenessOf = likenessTo(turn);
  const ways = [
    turn.socket ? [] : [carrierOf(turn.visit)],
    sockets.map((socket) => carrierOn(socket, turn)),
    later.slice(0, MOST_LATER_VISITS).map(carrierOf),
  ];
  const best = ways.map(
    (carriers) =>
      carriers
        .flatMap((carrier) => textsIn(turn, carrier))
        .map((found) => ({ ...found, score: likenessOf(found) }))
        .filter(({ score }) => score >= LEAST_LIKENESS)
        .sort((a, b) => b.score - a.score)[0],
  );
  // The more direct way wins, unless it has only a part of the text.
  const most = Math.max(...best.map((found) => found?.score ?? 0));
  return best.find((found) => found && found.score >= most - 0.15);
}

type Candidate = Omit<FoundReply, 'score'>;

function likenessTo({ requests, input }: Turn): (candidate: Candidate) => number {
  const answers = requests.flatMap(({ said = '' }) => {
    const value = parseJson(said);
    // A title or a query is written as JSON more often than a reply is.
    const texts = typeof value === 'object' ? [said, ...stringsIn(value).map(({ text }) => text)] : [said];
    return texts.map((text) => ({ words: new Set(wordsIn(text)), weight: typeof value === 'object' ? 0.8 : 1, text }));
  });
  const heard = answers.filter(({ words }) => words.size > 0);
  return ({ text, pieces }) => {
    if (text.trim() === input.text.trim()) return 0;
    const { name, within, path } = (pieces[0] as Candidate['pieces'][number]).field;
    const isNamed = isReplyName(name) && !isBesideReply([...within.map(roleOf), ...path.slice(0, -1)]);
    const bonus = (isNamed ? 0.04 : 0) + (pieces.length > 1 ? 0.02 : 0) + Math.min(text.length, 1000) / 100_000;
    if (heard.length === 0) return (isNamed || name === '') && !looksLikeReceipt(text) ? 0.5 + bonus : 0;
    const all = wordsIn(text);
    const words = unique(all);
    const likenesses = heard.map((answer) => {
      const shared = words.filter((word) => answer.words.has(word)).length;
      // Pieces that each repeat the last have the right words, and far too many of them.
      const excess = text.length > 1.5 * answer.text.length ? 0.1 : 0;
      return (answer.weight * 2 * shared) / (words.length + answer.words.size) - excess;
    });
    return Math.max(...likenesses) + bonus;
  };
}

function textsIn(turn: Turn, carrier: Carrier): Candidate[] {
  const isWhole = !carrier.stream && !carrier.socket;
  const histories = new Map<unknown[], boolean>();
  const isHistory = (list: unknown[]): boolean => {
    if (!histories.has(list))
      histories.set(
        list,
        fieldsIn(list).some(({ text }) => text === turn.input.text),
      );
    return histories.get(list) === true;
  };
  const pieces = carrier.events.slice(0, MOST_EVENTS).flatMap(({ event, data }, index) =>
    fieldsIn(valueOf(data))
      .filter(({ value }) => typeof value === 'string' && value !== '[DONE]')
      .map((field) => ({
        index,
        field,
        path: pathOf(field, isHistory),
        where: isWhole ? {} : { ...(event && event !== 'message' && { event }), ...kindsAround(field) },
      })),
  );
  return [...groupBy(pieces, ({ path, where }) => JSON.stringify([path, where])).values()].map((same) => {
    const texts = [...groupBy(same, ({ index }) => index).values()].map((each) =>
      each.map(({ field }) => field.text).join(''),
    );
    const [{ path, where }] = same as [(typeof same)[number]];
    const isCumulative =
      texts.length > 1 && texts[0] !== '' && texts.every((text, at) => text.startsWith(texts[at - 1] ?? ''));
    return {
      turn,
      carrier,
      path,
      where,
      isCumulative,
      pieces: same,
      text: isCumulative ? (texts.at(-1) ?? '') : texts.join(''),
    };
  });
}

/** A path that will find such text in other replies, whose lists are longer or shorter. */
function pathOf({ path, within }: Field, isHistory: (list: unknown[]) => boolean): string {
  const steps = path.map((key, depth) => {
    if (typeof key === 'string') return pathText([key]).slice(1);
    const list = within[depth] as unknown[];
    // A history may also list its newest message first.
    if (isHistory(list)) return key === 0 && list.length > 1 ? '[0]' : `[${key - list.length}]`;
    if (ONE_OF_SEVERAL.test(String(path[depth - 1]))) return `[${key}]`;
    const type = stringOf(objectOf(list[key]).type);
    if (/^[\w.:-]+$/.test(type)) return `[?@.type=='${type}']`;
    return isObject(list[key]) ? '[*]' : `[${key}]`;
  });
  return `$${steps.join('')}`;
}

/** What says which kind of event this is, in the objects around a field. */
export function kindsAround({ path, within }: Field): JsonObject {
  const listAt = path.findIndex((key) => typeof key === 'number');
  const kinds = within.slice(0, listAt < 0 ? undefined : listAt).flatMap((holder, depth) =>
    Object.entries(objectOf(holder))
      .filter(([key, value]) => KIND_NAME.test(key) && typeof value === 'string' && !looksLikeId(value))
      .map(([key, value]): [string, unknown] => [fieldName([...path.slice(0, depth), key]), value]),
  );
  return Object.fromEntries(kinds);
}

/** A field as `where` and `until` name it. */
export const fieldName = (path: Field['path']): string => pathText(path).replace(/^\$\./, '');
