import { credentialsOf } from '../../../base/redact.js';
import { placeholdersOf } from '../../../base/template.js';
import { isObject, objectOf, stringOf, textOf, unique, type JsonObject } from '../../../base/values.js';
import type { SeenRequest, SeenTurn } from '../../../features/doctor/observations.js';
import { closingOf, doneWhen } from './endings.js';
import { Origins } from './origins.js';
import { fieldName, findReply, visitsAfter, type FoundReply } from './reply-rule.js';
import { socketsIn, type SeenSocket } from './sockets.js';
import { templated, usedBy, type Names } from './templates.js';
import { conversationsOf, Thread } from './thread.js';
import { sentOf, shapeOf, turnsIn, type Sent, type Turn } from './turns.js';
import { fieldsIn, valueAt, valueOf, withValue, type Visit } from './visits.js';

const KEEP_ALIVE = /ping|pong|heartbeat|typing/i;
const ERROR_KIND = '^([a-z]+[:.])*error$';

/** What the traffic at an application's own endpoint says about it. */
export interface SeenEndpoint {
  /** The `app` section. It still holds the user's credentials. */
  app: JsonObject;
  conversations: SeenTurn[][];
  /** What was guessed or not found, for the file's reader. */
  notes: string[];
  secrets: string[];
}

/** Undefined if no request seems to carry a user's words. `requests` are the model requests of the same time, if any. */
export function inferApp(recorded: readonly Visit[], requests: readonly SeenRequest[]): SeenEndpoint | undefined {
  const visits = [...recorded].sort((a, b) => a.at - b.at);
  const sockets = socketsIn(visits);
  const turns = turnsIn(visits, sockets, requests);
  const socketIds = sockets.flatMap(({ io }) => io?.id || []);
  const conversations = conversationsOf(turns, socketIds);
  const replies = turns.flatMap((turn) => findReply(turn, visits, sockets) ?? []);
  const replyTo = (turn: Turn | undefined): FoundReply | undefined => replies.find((each) => each.turn === turn);
  // One body serves every task, so it is the fullest: that may attach a document or turn a tool on.
  const weightOf = (turn: Turn): number => (replyTo(turn) ? 1e6 : 0) + fieldsIn(turn.parts).length;
  const [first] = conversations.flatMap((each) => each.slice(0, 1)).sort((a, b) => weightOf(b) - weightOf(a));
  if (!first) return undefined;
  const second = (conversations.find((each) => each[0] === first && each.length > 1) ??
    conversations.find((each) => each.length > 1))?.[1];

  const origins = new Origins(
    visits,
    turns.map(({ visit }) => visit),
  );
  for (const id of socketIds) origins.names.set(id, '{socket}');
  const found = replyTo(first);
  const socket = first.socket ?? found?.carrier.socket;
  if (!socket?.io) for (const id of socketIds) origins.names.delete(id);
  origins.trace(first);
  const greetings = socket ? greetingsOn(socket, first) : [];
  for (const each of greetings) origins.trace(each);

  const thread = new Thread(conversations, origins);
  const echoesOf = (turn: Turn): string => textOf(replyTo(turn)?.pieces[0]?.field.within[0]);
  const names = thread.namesOf(first, echoesOf(first));
  for (const [id, name] of names) if (name === '{conversation}') origins.traceCreation(id, first.at);
  const request = (turn: Turn, own: Names): ReturnType<Origins['request']> => {
    const { query, body } = thread.withWords(turn).parts;
    return origins.request(
      { ...turn, parts: { query: turn.socket ? sentOf(turn.visit).parts.query : query, body } },
      own,
    );
  };
  const main = request(first, names);
  const notes: string[] = [];
  let later: JsonObject | undefined;
  if (second) {
    const own = new Map([
      ...thread.namesOf(second, echoesOf(second)),
      ...conversationIdsOf(second, conversations, origins),
    ]);
    const next = request(second, own);
    later =
      shapeOf(first) === shapeOf(second)
        ? laterTurns(main, next)
        : { url: next.url, method: next.method ?? 'POST', body: next.body };
  }
  const usesThread = (): boolean =>
    placeholdersOf(textOf([main, later])).some((name) => !/^(input|turn|socket)$|token/i.test(name));
  const guess = !second && !usesThread() && isObject(main.body) ? thread.guess(first) : undefined;
  if (guess) {
    later = laterTurns(main, { ...main, body: { ...objectOf(main.body), [guess.name]: guess.placeholder } });
    notes.push(`No second turn was seen. That later turns send ${guess.name} back is a guess.`);
  }

  const reading = found ? readingOf(found, replies, { visits, thread, origins, names }) : {};
  if (!found) notes.push("The model's words were in no response that init saw, so reply is yet to be set.");
  const socketKeys = socket && { ...socketOf(socket, first, greetings, origins, names), ...objectOf(reading.socket) };
  const setup = origins.setup(
    new Map([...names, [first.input.text, '{input}']]),
    usesThread() || first.socket !== undefined,
  );
  const relative = (step: JsonObject): JsonObject => relativeTo(main, step);
  const plainMessage = textOf(thread.message) === '{"role":"{role}","content":"{text}"}';
  return {
    app: withoutEmpty({
      ...main,
      ...(first.socket && { url: main.url.replace(/^http/, 'ws'), method: undefined }),
      later: later && relative(later),
      message: plainMessage ? undefined : thread.message,
      setup: setup.map(relative),
      capture: thread.capture,
      ...reading,
      poll: reading.poll && relative(objectOf(reading.poll)),
      socket: socketKeys && relative(socketKeys),
    }),
    conversations: conversations.map((each) =>
      each.map((turn) => ({ input: turn.input.text, at: turn.at, reply: replyTo(turn)?.text })),
    ),
    notes,
    secrets: unique([...origins.secrets, ...turns.flatMap(({ visit }) => credentialsOf(visit.headers, visit.url))]),
  };
}

/** A later turn may be of another conversation than the first, whose thread the same setup step made. */
function conversationIdsOf(turn: Turn, conversations: readonly Turn[][], { names }: Origins): Names {
  const named = conversations
    .flatMap(([opening]) => (opening ? usedBy(opening) : []))
    .filter(({ text }) => names.has(text));
  const opening = conversations.find((each) => each.includes(turn))?.[0] ?? turn;
  const pairs = usedBy(opening).flatMap(({ path, text }): [string, string][] => {
    const name = names.get(named.find((each) => textOf(each.path) === textOf(path))?.text ?? '');
    return name ? [[text, name]] : [];
  });
  return new Map(pairs);
}

/**
 * Gives `first` the placeholders that only `next` has, where the first turn would be sent as it was all the same: a
 * value that is yet to be captured is left out. What is left over is `app.later`.
 */
function laterTurns(
  first: ReturnType<Origins['request']>,
  next: ReturnType<Origins['request']>,
): JsonObject | undefined {
  const isPlaceholder = (text: string): boolean => /^\{\w+\}$/.test(text);
  for (const [name, value] of Object.entries(next.headers))
    if (isPlaceholder(stringOf(value))) first.headers[name] ??= value;
  let body = first.body;
  for (const { path, text } of fieldsIn(next.body).filter((each) => isPlaceholder(each.text))) {
    const was = valueAt(first.body, path);
    if (placeholdersOf(stringOf(was)).length > 0) continue;
    body = withValue(body, path, text);
    const isLeftOut = was === undefined && text !== '{messages}' && isObject(valueAt(first.body, path.slice(0, -1)));
    if (text === '{previous_turn}' ? was === null : isLeftOut) first.body = withValue(first.body, path, text);
  }
  const hasOwnUrl = textOf(placeholdersOf(next.url)) !== textOf(placeholdersOf(first.url));
  const later = { url: hasOwnUrl ? next.url : undefined, body: textOf(body) === textOf(first.body) ? undefined : body };
  return (later.url ?? later.body) === undefined ? undefined : later;
}

interface Context {
  visits: readonly Visit[];
  thread: Thread;
  origins: Origins;
  names: Names;
}

/** `reply`, and what else it takes to get to it. */
function readingOf(
  found: FoundReply,
  all: readonly FoundReply[],
  { visits, thread, origins, names }: Context,
): JsonObject {
  const { turn, carrier, where, pieces } = found;
  const { stream, socket, visit } = carrier;
  const isPolled = !socket && visit !== turn.visit;
  if (visit !== turn.visit)
    thread.nameAnswers(
      turn,
      usedBy(sentOf(visit)).map(({ text }) => text),
      names,
    );
  const sameRoute = ({ url, method }: Visit): boolean =>
    method === visit.method && url.split('?')[0] === visit.url.split('?')[0];
  const earlier = visitsAfter(turn, visits).filter((each) => each.at < visit.at && sameRoute(each));
  const poll = isPolled && {
    ...origins.request(sentOf(visit), names),
    method: visit.method === 'GET' ? undefined : visit.method,
    until: templated(doneWhen(found, earlier), names, ''),
  };
  const path = textOf(templated(found.path, names, ''));
  if (!stream && !socket) return { poll: poll || undefined, reply: path === '$' ? 'text' : path };

  const alike = all.filter((each) => each.path === found.path && textOf(each.where) === textOf(where));
  const closing = closingOf(found, alike);
  const kinds = Object.keys(where).filter((name) => name !== 'event' || !carrier.events[pieces[0]?.index ?? 0]?.event);
  const hasKind = Object.keys(where).length > 0;
  return {
    poll: poll || undefined,
    socket: socket && !turn.socket ? { only: ownEvents(found, closing?.event.data, thread, names) } : undefined,
    reply: withoutEmpty({
      stream,
      where,
      path: path === '$' ? undefined : path,
      take: found.isCumulative ? 'last' : undefined,
      until: closing?.filter ?? (socket && (hasKind ? where : path === '$' ? '@' : path.replace('$', '@'))),
    }),
    error_when: kinds
      .slice(0, 1)
      .map((name) => ({ path: name.startsWith('$') ? name : `$.${name}`, matches: ERROR_KIND })),
  };
}

/** A socket that is one user's carries all of that user's conversations, and trials run side by side. */
function ownEvents(
  { turn, pieces }: FoundReply,
  closing: string | undefined,
  thread: Thread,
  names: Names,
): JsonObject | undefined {
  const ids = fieldsIn(pieces[0]?.field.within[0]).filter(
    ({ name, text, path }) =>
      /id$/i.test(name) && text !== '' && (closing === undefined || textOf(valueAt(valueOf(closing), path)) === text),
  );
  const isOwn = ({ text }: { text: string }): boolean => !/^(\{socket\})?$/.test(names.get(text) ?? '');
  if (!ids.some(isOwn))
    thread.nameAnswers(
      turn,
      ids.slice(0, 4).map(({ text }) => text),
      names,
    );
  const id = ids.find(({ text }) => names.get(text) === '{turn}') ?? ids.find(isOwn);
  return id && { [fieldName(id.path)]: names.get(id.text) };
}

/** The handshake, Socket.IO's `auth`, and what the client sent before any turn. */
function greetingsOn(socket: SeenSocket, turn: Turn): Sent[] {
  const { visit, io, messages } = socket;
  const sent = (at: number, body: unknown): Sent => ({ at, visit, socket, parts: { query: {}, body } });
  const before = messages.filter(({ sent: isSent, at }) => isSent && at < turn.at);
  const opening = before.filter(({ event, data }) => !KEEP_ALIVE.test(event ?? data.slice(0, 40)));
  // After the first answer from the application, a page also reports what its user looks at.
  const needed = opening.filter(
    ({ at, body }) => at < visit.at + 2000 || usedBy(sent(at, body)).some((each) => each.isSecret || each.isThread),
  );
  const distinct = [...new Map(needed.map((each) => [each.event ?? each.data, each])).values()];
  return [sentOf(visit), sent(visit.at, io?.auth), ...distinct.map(({ at, body }) => sent(at, body))];
}

function socketOf(
  { io }: SeenSocket,
  turn: Turn,
  [handshake, auth, ...others]: Sent[],
  origins: Origins,
  names: Names,
): JsonObject {
  const isTurn = ({ parts }: Sent): boolean =>
    turn.socket !== undefined &&
    typeof valueAt(parts, turn.input.path) === 'string' &&
    textOf(fieldsIn(parts).map(({ name }) => name)) === textOf(fieldsIn(turn.parts).map(({ name }) => name));
  return {
    url: turn.socket || !handshake ? undefined : origins.request(handshake, names).url,
    protocol: io && 'socket.io',
    namespace: io?.namespace === '/' ? undefined : io?.namespace,
    subprotocols: templated(handshake?.visit.headers['sec-websocket-protocol']?.split(/, */), names, ''),
    auth: templated(auth?.parts.body, names, ''),
    send: others.filter((each) => !isTurn(each)).map(({ parts }) => templated(parts.body, names, '')),
  };
}

/** A request without the origin and the headers that it inherits. */
function relativeTo(main: { url: string; headers: JsonObject }, request: JsonObject): JsonObject {
  const origin = /^\w+:\/\/[^/]*/.exec(main.url)?.[0] ?? '';
  const url = stringOf(request.url);
  if (!url.startsWith(`${origin}/`)) return withoutEmpty(request);
  const own = Object.entries(objectOf(request.headers)).filter(
    ([name, value]) => /^(content-type|accept)$/.test(name) || main.headers[name] !== value,
  );
  return withoutEmpty({ ...request, url: url.slice(origin.length), headers: Object.fromEntries(own) });
}

function withoutEmpty(fields: JsonObject): JsonObject {
  const isEmpty = (key: string, value: unknown): boolean =>
    value === undefined || (key !== 'body' && /^(\{\}|\[\])$/.test(textOf(value)));
  return Object.fromEntries(Object.entries(fields).filter(([key, value]) => !isEmpty(key, value)));
}
