import type { JsonObject } from '../../../base/values.js';
import { isSecretField } from '../../../base/redact.js';
import { isSocket } from './sockets.js';
import { givenBy, requestOf, usedBy, type Names, type Used } from './templates.js';
import { sentOf, type Sent } from './turns.js';
import { bodyOf, cookiesIn, cookiesSetBy, fieldsIn, type Visit } from './visits.js';

const RESERVED = ['input', 'messages', 'conversation', 'turn', 'previous_turn', 'socket', 'role', 'text', 'id'];
const SESSION_COOKIE = /sess|auth|token|sid|jwt|csrf|xsrf|login|user/i;

const holdsSecret = (visit: Visit): boolean =>
  fieldsIn(bodyOf(visit)).some(({ name, text }) => text !== '' && isSecretField(name)) ||
  /^basic /i.test(visit.headers.authorization ?? '');

const mentions = ({ url, body, headers }: Visit, text: string): boolean =>
  text.length >= 8 && [url, body, ...Object.values(headers)].some((each) => each.includes(text));

/** Follows a request's credentials and thread back to the requests that got them, which become `app.setup`. */
export class Origins {
  readonly names: Names = new Map();
  /** What the application gave, and no file may hold. */
  readonly secrets = new Set<string>();
  readonly #steps = new Map<Visit, JsonObject>();
  readonly #taken = new Set(RESERVED);
  readonly #visits: Visit[];

  constructor(
    visits: readonly Visit[],
    /** The requests that carried the user's words. None of them is a step. */
    private readonly turns: readonly Visit[],
  ) {
    this.#visits = visits.filter((visit) => !isSocket(visit) && visit.status < 400);
  }

  /** A name for a captured value that no other has. */
  nameFor(hint: string): string {
    const base = hint
      .replace(/^x-/i, '')
      .replace(/\W+/g, '_')
      .replace(/^(?=\d|$)/, 'value_');
    let name = base;
    for (let number = 2; this.#taken.has(name); number += 1) name = `${base}_${number}`;
    this.#taken.add(name);
    return name;
  }

  /** The response that first gave a value, unless the client had it before. */
  sourceOf(text: string, before: number): Visit | undefined {
    const first = this.#visits.find((visit) => visit.at < before && (mentions(visit, text) || givenBy(visit, text)));
    return first && !mentions(first, text) ? first : undefined;
  }

  trace(sent: Sent): void {
    for (const used of usedBy(sent)) if (!this.names.has(used.text)) this.#traceValue(used, sent.at);
    for (const [name] of cookiesIn(sent.visit.headers.cookie)) {
      const setter = this.#setterOf(name, sent.visit.at);
      if (setter && !this.turns.includes(setter) && (holdsSecret(setter) || SESSION_COOKIE.test(name)))
        this.#step(setter);
    }
  }

  /** A thread whose id the client chooses may still have to be made. */
  traceCreation(id: string, before: number): void {
    const maker = this.#visits.find((visit) => visit.at < before && visit.method !== 'GET' && mentions(visit, id));
    if (maker && !this.turns.includes(maker)) this.#step(maker);
  }

  /** The request, with the cookies that no step would set if it has no other credential. */
  request(sent: Sent, names: Names = this.names): ReturnType<typeof requestOf> {
    const request = requestOf(sent, names);
    const given = cookiesIn(sent.visit.headers.cookie).filter(([name]) => !this.#setterOf(name, sent.visit.at));
    const hasOther = usedBy(sent).some(
      ({ isSecret, path, name }) => isSecret && path[0] === 'headers' && !/[cx]srf/i.test(name),
    );
    if (given.length > 0 && !hasOther) request.headers.cookie = given.map((pair) => pair.join('=')).join('; ');
    return request;
  }

  /** Where nothing else tells conversations apart the login may do so, and then each needs its own. */
  setup(names: Names, hasThread: boolean): JsonObject[] {
    const steps = [...this.#steps].sort(([a], [b]) => a.at - b.at);
    const lastLogin = hasThread ? steps.findLastIndex(([visit]) => holdsSecret(visit)) : -1;
    return steps.map(([visit, capture], index) => ({
      ...this.request(sentOf(visit), names),
      capture,
      once: index <= lastLogin || undefined,
    }));
  }

  #traceValue({ text, name, path, isSecret, isThread }: Used, before: number): void {
    if (!isSecret && !isThread) return;
    // A small number may be in any response, so it is taken from the last that could have made it.
    const source =
      text.length < 8
        ? this.#visits.findLast((visit) => visit.at < before && visit.method !== 'GET' && givenBy(visit, text))
        : this.sourceOf(text, before);
    const given = source && givenBy(source, text);
    // A thread from a list is an old one, which a trial must not be played in.
    if (!given || this.turns.includes(source) || (!isSecret && source.method === 'GET' && source.reply.includes('[{')))
      return;
    const own = this.nameFor(
      isSecret ? (isSecretField(given.name) ? given.name : 'token') : path[0] === 'route' ? 'thread' : name,
    );
    this.names.set(text, `{${own}}`);
    if (isSecret) this.secrets.add(text);
    this.#step(source)[own] = given.from;
  }

  /** A session's cookie may be set anew by every response, so a login counts for more than the latest of them. */
  #setterOf(name: string, before: number): Visit | undefined {
    const setters = this.#visits.filter(
      (visit) => visit.at < before && cookiesSetBy(visit).some(([each]) => each === name),
    );
    const lacksIt = ({ headers }: Visit): boolean => !cookiesIn(headers.cookie).some(([each]) => each === name);
    return setters.findLast((visit) => holdsSecret(visit) && !this.turns.includes(visit)) ?? setters.find(lacksIt);
  }

  /** Gives what the step captures. */
  #step(visit: Visit): JsonObject {
    const known = this.#steps.get(visit);
    if (known) return known;
    const capture = {};
    this.#steps.set(visit, capture);
    this.trace(sentOf(visit));
    return capture;
  }
}
