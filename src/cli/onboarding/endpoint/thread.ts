import type { JsonPath } from '../../../base/json-text.js';
import { isObject, objectOf, textOf, type JsonObject } from '../../../base/values.js';
import type { Origins } from './origins.js';
import { carrierOf, carrierOn } from './reply-rule.js';
import { givenBy, isThreadName, templated, usedBy, type Names, type Used } from './templates.js';
import { looksLikeId, remembers, roleOf, type Sent, type Turn } from './turns.js';
import { fieldsIn, valueAt, valueOf, withValue } from './visits.js';

const PER_REQUEST = /message|msg|request|turn|trace|event|idempot|nonce|correlation|^run/i;
const THREAD_WORDS = ['conv', 'thread', 'chat', 'dialog', 'session'];

const eventsOf = (turn: Turn): ReturnType<typeof carrierOf>['events'] =>
  (turn.socket ? carrierOn(turn.socket, turn) : carrierOf(turn.visit)).events;

const answerOf = (turn: Turn, text: string): ReturnType<typeof givenBy> =>
  usedBy(turn).some((used) => used.text === text) ? undefined : givenBy(turn.visit, text, eventsOf(turn));

/** The turns, by conversation. */
export function conversationsOf(turns: readonly Turn[], socketIds: readonly string[]): Turn[][] {
  const threadsOf = (turn: Turn): string[] =>
    usedBy(turn).flatMap(({ isThread, text }) => (isThread && !socketIds.includes(text) ? text : []));
  const conversations: Turn[][] = [];
  for (const turn of turns) {
    const last = conversations.at(-1)?.at(-1);
    const [own, earlier] = [threadsOf(turn), last ? threadsOf(last) : []];
    const continues =
      last &&
      (remembers(turn, last) ??
        (fieldsIn(turn.parts).some(({ text }) => text === last.input.text && text !== turn.input.text) ||
          (own.length > 0 && own.every((text) => earlier.includes(text) || answerOf(last, text)))));
    if (continues) conversations.at(-1)?.push(turn);
    else conversations.push([turn]);
  }
  return conversations;
}

/** Works out which values of a turn are its conversation's, its own, or the application's answer to the turn before. */
export class Thread {
  /** For `app.capture`. */
  readonly capture: JsonObject = {};
  /** For `app.message`, if the requests carry the history. */
  message: unknown;
  readonly #turns: Turn[];

  constructor(
    private readonly conversations: readonly Turn[][],
    private readonly origins: Origins,
  ) {
    this.#turns = conversations.flat();
  }

  /** `echoes` is text in which the application named the turn. */
  namesOf(turn: Turn, echoes = ''): Names {
    const previous = this.#previousOf(turn);
    const names: Names = new Map(this.origins.names);
    const used = usedBy(turn).filter(({ isSecret, path }) => !isSecret && textOf(path) !== textOf(turn.input.path));
    for (const each of used.filter(({ text }) => !names.has(text))) {
      const given =
        previous &&
        this.#conversationOf(turn).flatMap(
          (earlier) => (earlier.at < turn.at && answerOf(earlier, each.text)) || [],
        )[0];
      if (given && (each.isThread || /parent|previous/i.test(each.name))) names.set(each.text, this.#captured(given));
      else if (this.#isConversations(turn, each)) names.set(each.text, '{conversation}');
    }
    const own = this.#ownIds(
      turn,
      used.filter(({ text }) => !names.has(text)),
      echoes,
    );
    own.forEach((text, index) => names.set(text, index === 0 ? '{turn}' : `{turn}-${index + 1}`));
    const earlier = previous ? usedBy(previous).map(({ text }) => text) : [];
    for (const { text, name } of used)
      if (!names.has(text) && /parent|previous/i.test(name) && earlier.includes(text))
        names.set(text, '{previous_turn}');
    return names;
  }

  /** Names what a request that follows a turn took from the turn's response. */
  nameAnswers(turn: Turn, texts: readonly string[], names: Names): void {
    for (const text of texts) {
      const given = names.has(text) ? undefined : answerOf(turn, text);
      if (given) names.set(text, this.#captured(given));
    }
  }

  /** The turn, with placeholders for the user's words and the history. */
  withWords(turn: Turn): Sent {
    const { input } = turn;
    let parts: unknown = turn.parts;
    for (const { path, value } of fieldsIn(parts)) if (value === input.value) parts = withValue(parts, path, '{input}');
    const list = this.#historyIn(turn);
    if (list) parts = withValue(parts, list, '{messages}');
    return { ...turn, parts: parts as Sent['parts'] };
  }

  /** With no second turn to go by: a thread's id in the response is likely to be taken back under the same name. */
  guess(turn: Turn): { name: string; placeholder: string } | undefined {
    const rank = (name: string): number => THREAD_WORDS.findIndex((word) => name.toLowerCase().includes(word));
    const [field] = eventsOf(turn)
      .flatMap(({ data }) => fieldsIn(valueOf(data)))
      .filter(({ name, text, path }) => isThreadName(name) && /id$/i.test(name) && text !== '' && path.length <= 2)
      .sort((a, b) => rank(a.name) - rank(b.name));
    const given = field && answerOf(turn, field.text);
    return given && { name: field.name, placeholder: this.#captured(given) };
  }

  #captured({ name, from }: { name: string; from: unknown }): string {
    const known = Object.keys(this.capture).find((each) => textOf(this.capture[each]) === textOf(from));
    const own = known ?? this.origins.nameFor(name === 'id' ? 'reply_id' : name);
    this.capture[own] = from;
    return `{${own}}`;
  }

  #conversationOf(turn: Turn): Turn[] {
    return this.conversations.find((each) => each.includes(turn)) ?? [turn];
  }

  #previousOf(turn: Turn): Turn | undefined {
    return this.#conversationOf(turn).findLast(({ at }) => at < turn.at);
  }

  #rivalsOf(turn: Turn, { path }: Used): { turn: Turn; text: string }[] {
    return this.#turns.flatMap((other) => {
      const same = other === turn ? undefined : usedBy(other).find((each) => textOf(each.path) === textOf(path));
      return same ? [{ turn: other, text: same.text }] : [];
    });
  }

  #isConversations(turn: Turn, used: Used): boolean {
    const { text, value, isThread, path, name } = used;
    if (typeof value !== 'string' || /^\d+$/.test(text)) return false;
    if (isThread) return path[0] === 'route' ? looksLikeId(text) : looksLikeId(text) || /id$/i.test(name);
    const own = this.#conversationOf(turn);
    const rivals = this.#rivalsOf(turn, used);
    const isKept = rivals.every((rival) => own.includes(rival.turn) === (rival.text === text));
    const isRootId = textOf(path) === '["body","id"]' && Array.isArray(valueAt(turn.parts, ['body', 'messages']));
    const isProven =
      rivals.some((rival) => own.includes(rival.turn)) && rivals.some((rival) => !own.includes(rival.turn));
    return isKept && (isRootId || (isProven && looksLikeId(text) && !this.origins.sourceOf(text, turn.at)));
  }

  /** Ids that the client makes for each turn. The one that the application or the next turn refers to comes first. */
  #ownIds(turn: Turn, used: readonly Used[], echoes: string): string[] {
    const made = used.filter((each) => {
      const { text, name, path, within } = each;
      const isMessages = name === 'id' && (path.length === 2 || /^(user|human)$/.test(roleOf(within.at(-1))));
      if (
        typeof each.value !== 'string' ||
        !looksLikeId(text) ||
        !(isMessages || (PER_REQUEST.test(name) && !/parent|previous/i.test(name)))
      )
        return false;
      return !this.#rivalsOf(turn, each).some((rival) => rival.text === text) && !this.origins.sourceOf(text, turn.at);
    });
    const next = this.#conversationOf(turn).find(({ at }) => at > turn.at);
    const referred = `${echoes} ${textOf(next?.parts)}`;
    const rank = (text: string): number => Number(referred.includes(text));
    return [...new Set(made.map(({ text }) => text))].sort((a, b) => rank(b) - rank(a));
  }

  /** The path of the list that holds the conversation so far. It also notes the shape of an entry. */
  #historyIn(turn: Turn): JsonPath | undefined {
    const later = this.conversations.find(({ length }) => length > 1);
    const earlier = later?.[1] && fieldsIn(later[1].parts).find(({ text }) => text === later[0]?.input.text);
    const field = later ? earlier : turn.input;
    const depth = field?.within.findIndex((each) => /^(user|human)$/.test(roleOf(each))) ?? -1;
    const [entry, list] = [field?.within[depth], field?.within[depth - 1]];
    if (!field || !isObject(entry) || !Array.isArray(list)) return undefined;
    const path = field.path.slice(0, depth - 1);
    // {messages} cannot stand beside a system message, and a list deeper down is a graph's input, not its history.
    if (list.some((each) => /^(system|developer)$/.test(roleOf(each))) || (!later && path.length > 2)) return undefined;
    const own = valueAt(turn.parts, path);
    if (!Array.isArray(own) || own.length === 0) return undefined;
    const shape = objectOf(withValue(entry, field.path.slice(depth), '{text}'));
    const ids: Names = new Map(typeof entry.id === 'string' ? [[entry.id, '{id}']] : []);
    const role = Object.keys(shape).find((key) => shape[key] === roleOf(entry)) ?? 'role';
    this.message = templated({ ...shape, [role]: '{role}' }, ids);
    return path;
  }
}
