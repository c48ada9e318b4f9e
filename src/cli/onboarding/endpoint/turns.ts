import { groupBy, objectOf, stringOf } from '../../../base/values.js';
import type { SeenRequest } from '../../../features/doctor/observations.js';
import { withoutTemplate } from '../../../features/doctor/retrieval-guess.js';
import { isSecretField } from '../../../base/redact.js';
import { isSocket, type SeenSocket } from './sockets.js';
import { bodyOf, fieldsIn, type Field, type Visit } from './visits.js';

const INPUT_NAME =
  /^(user|chat|human)?[_-]?(message|msg|question|prompt|query|input|content|text|utterance|q)s?([_-]?(text|value))?$/i;
const CHAT_PATH = /chat|messag|complet|predict|ask|answer|run|invoke|query|agent|convers|generat/i;
const OTHER_ROLE = /^(assistant|ai|bot|model|system|developer|tool|apiMessage)$/;

/** A request, or a message on a socket. */
export interface Sent {
  at: number;
  visit: Visit;
  socket?: SeenSocket | undefined;
  /** Its query and its body. */
  parts: { query: Record<string, string>; body: unknown };
}

/** What the user said, and the request that carried it. */
export interface Turn extends Sent {
  /** Its path starts at `parts`. */
  input: Field;
  /** When the next turn was sent. */
  until: number;
  /** The model requests of that time. */
  requests: SeenRequest[];
}

export const looksLikeId = (text: string): boolean => /^[\w.:=+/-]{8,}$/.test(text) && /\d/.test(text);

export const roleOf = (entry: unknown): string => {
  const { role, sender, author, type } = objectOf(entry);
  return stringOf(role ?? sender ?? author ?? type);
};

export function sentOf(visit: Visit): Sent {
  const query = Object.fromEntries(new URL(visit.url).searchParams);
  return { at: visit.at, visit, parts: { query, body: bodyOf(visit) } };
}

/**
 * The requests that carried the user's words. Those are the text that came next in a model request; where no model
 * request was seen, they are told by the names of their field and their path.
 */
export function turnsIn(
  visits: readonly Visit[],
  sockets: readonly SeenSocket[],
  requests: readonly SeenRequest[],
): Turn[] {
  const onSockets = sockets.flatMap((socket) =>
    socket.messages
      .filter(({ sent }) => sent)
      .map(({ at, body }): Sent => ({ at, visit: socket.visit, socket, parts: { query: {}, body } })),
  );
  const accepted = visits.filter((visit) => !isSocket(visit) && visit.status >= 200 && visit.status < 400);
  const offers = [...accepted.map(sentOf), ...onSockets]
    .sort((a, b) => a.at - b.at)
    .flatMap((sent): Turn[] => {
      const later = requests.filter(({ at = 0 }) => at >= sent.at);
      const input = inputOf(sent, later);
      return input ? [{ ...sent, input, until: Infinity, requests: later }] : [];
    });
  const shapes = new Set((provenAmong(offers) ?? likeliestAmong(offers)).map(shapeOf));
  return offers
    .filter((offer) => shapes.has(shapeOf(offer)))
    .map((turn, index, turns) => {
      const until = turns[index + 1]?.at ?? Infinity;
      return { ...turn, until, requests: turn.requests.filter(({ at = 0 }) => at < until) };
    });
}

const holds = ({ messages }: SeenRequest, words: string): boolean =>
  messages.some(({ role, text }) => (role === 'user' || role === 'system') && text.includes(words.trim()));

/** Of equally likely fields it is the last, as a history comes before the newest message. */
function inputOf({ parts }: Sent, later: readonly SeenRequest[]): Field | undefined {
  const asked = later.slice(0, 8).map(({ messages }) => messages.findLast(({ role }) => role === 'user')?.text ?? '');
  const whole = new Set(asked.flatMap((text) => [text.trim(), withoutTemplate(text)]));
  const scored = fieldsIn(parts).flatMap((field) => {
    const { value, name, within } = field;
    const text = stringOf(value).trim();
    if (!text || isSecretField(name) || within.some((entry) => OTHER_ROLE.test(roleOf(entry)))) return [];
    const [isNamed, isProse] = [INPUT_NAME.test(name), /\s|[^\x20-\x7e]/.test(text) && !/^[{[]/.test(text)];
    if (!isNamed && !isProse && !whole.has(text)) return [];
    const evidence = whole.has(text) ? 8 : asked.some((each) => each.includes(text)) ? 4 : 0;
    return { field, score: evidence + (isNamed ? 2 : 0) + Number(isProse) };
  });
  const best = Math.max(...scored.map(({ score }) => score));
  const tied = scored.filter(({ score }) => score === best).map(({ field }) => field);
  // A message beside its history is the newest, wherever it stands.
  const isListed = ({ path }: Field): boolean => path.some((key) => typeof key === 'number');
  return tied.findLast((field) => !isListed(field) && INPUT_NAME.test(field.name)) ?? tied.at(-1);
}

/** A page may also save the words, before or after. The request that asks is the last before the model first has them. */
function provenAmong(offers: readonly Turn[]): Turn[] | undefined {
  const causes = [...groupBy(offers, ({ input }) => input.text)].flatMap(([text, same]) => {
    const heard = same[0]?.requests.find((request) => holds(request, text));
    const cause = heard && same.findLast(({ at }) => at <= (heard.at ?? 0));
    return cause ? { cause, heard } : [];
  });
  // A draft that was saved as it was typed is a part of the words, and so is in the same model request.
  const proven = [...groupBy(causes, ({ heard }) => heard).values()].flatMap(
    (rivals) => rivals.sort((a, b) => b.cause.input.text.length - a.cause.input.text.length)[0]?.cause ?? [],
  );
  return proven.length > 0 ? proven : undefined;
}

function likeliestAmong(offers: readonly Turn[]): Turn[] {
  const named = offers.filter(({ input }) => INPUT_NAME.test(input.name) || input.name === 'body');
  const weightOf = (turns: Turn[]): number => {
    const texts = new Set(turns.map(({ input }) => input.text));
    const [{ visit, socket }] = turns as [Turn];
    const signs = [
      CHAT_PATH.test(new URL(visit.url).pathname),
      visit.method !== 'GET' || socket !== undefined,
      [...texts].some((text) => /\s/.test(text)),
      /event-stream|ndjson/.test(String(visit.replyHeaders['content-type'])),
    ];
    return signs.filter(Boolean).length * 10 + Math.min(9, texts.size) - (turns.length - texts.size) / turns.length;
  };
  return [...groupBy(named, shapeOf).values()].sort((a, b) => weightOf(b) - weightOf(a))[0] ?? [];
}

/** The same for two requests to one endpoint. */
export function shapeOf({ visit, input, socket, parts }: Turn): string {
  const { host, pathname } = new URL(visit.url);
  const route = pathname.split('/').map((segment) => (looksLikeId(segment) || /^\d+$/.test(segment) ? '' : segment));
  const event = socket?.io && fieldsIn(parts.body)[0]?.text;
  return JSON.stringify([visit.method, host, route, event, input.path.filter((key) => typeof key === 'string')]);
}

/** Whether the model was shown the earlier turn again. Undefined if no model request of this turn was seen. */
export function remembers({ requests, input }: Turn, earlier: Turn): boolean | undefined {
  const own = requests.filter((request) => holds(request, input.text));
  if (own.length === 0) return undefined;
  return !input.text.includes(earlier.input.text) && own.some((request) => holds(request, earlier.input.text));
}
