import { randomUUID } from 'node:crypto';
import { isCredentialName, isSecretField } from '../../base/redact.js';
import { isObject, objectOf, stringOf, type JsonObject } from '../../base/values.js';

const SECRET_SHAPE = /\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*|\b(?:sk|pk|rk)[-_][\w-]{16,}/g;
const OPAQUE = /^(?=\D*\d)(?=[^a-z]*[a-z])[\w+/=.~-]{24,}$/i;
const PLACEHOLDER_ALONE = /^([\w.-]+=)?\{[A-Za-z_]\w*\}(-\d+)?$/;
const SHORTEST_RECOGNISED = 8;

/** Stands `${NAME}` in for credentials, in a configuration that is being written. */
export class Variables {
  /** The credentials, by the variable that is to hold each. */
  readonly values = new Map<string, string>();
  /** The header, field or parameter in which each was found. */
  readonly places = new Map<string, string>();
  /** Every variable that the file reads. */
  readonly names = new Set<string>();
  // Outside text is escaped on its way into the file, so a reference travels in a form that no such text can have.
  readonly #mark = `@${randomUUID()}@`;

  constructor(private readonly env: NodeJS.ProcessEnv = {}) {}

  reference(name: string): string {
    this.names.add(name);
    return this.#mark + name + this.#mark;
  }

  /** A reference to a variable that holds `value`: one that already does, or a new one named after `hint`. */
  hide(hint: string, value: string): string {
    if (value === '' || value.includes(this.#mark) || PLACEHOLDER_ALONE.test(value)) return value;
    const known = [...this.values, ...(value.length >= SHORTEST_RECOGNISED ? Object.entries(this.env) : [])];
    const name = known.find(([each, held]) => held === value && /^[A-Z]\w*$/.test(each))?.[0] ?? this.#nameFor(hint);
    this.values.set(name, value);
    if (!this.places.has(name)) this.places.set(name, hint);
    return this.reference(name);
  }

  /** A request or a command of the `app` section, with no credential in any part of it. */
  conceal(request: JsonObject): JsonObject {
    const { url, command } = request;
    const bodies = ['body', 'auth', 'send', 'subprotocols'].filter((key) => request[key] !== undefined);
    return {
      ...request,
      ...(typeof url === 'string' && { url: this.#inUrl(url) }),
      ...Object.fromEntries(
        ['headers', 'env'].filter((key) => isObject(request[key])).map((key) => [key, this.#inNamed(request[key])]),
      ),
      ...(Array.isArray(command) && { command: this.#inWords(command.map(stringOf)) }),
      ...Object.fromEntries(bodies.map((key) => [key, this.inBody(request[key])])),
    };
  }

  inBody(value: unknown, name = ''): unknown {
    if (Array.isArray(value)) return value.map((item) => this.inBody(item, name));
    if (isObject(value))
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.inBody(item, key)]));
    if (isSecretField(name) && (typeof value === 'string' || typeof value === 'number'))
      return this.#withScheme(name, String(value));
    return typeof value === 'string' ? this.#byShape(name === '' ? this.#inQuery(value) : value) : value;
  }

  /** The finished text of the file. */
  resolve(text: string): string {
    return text.replace(new RegExp(`${this.#mark}(\\w+)${this.#mark}`, 'g'), (_, name: string) => `\${${name}}`);
  }

  #inUrl(url: string): string {
    const withoutPassword = url.replace(
      /^(\w+:\/\/[^/:@]*:)([^/@]+)(?=@)/,
      (_, start: string, password: string) => start + this.hide('password', password),
    );
    return this.#byShape(this.#inQuery(withoutPassword));
  }

  #inQuery(text: string): string {
    return text.replace(/(?<=^|[?&])([\w.-]+)=([^&#]*)/g, (pair, name: string, value: string) =>
      isSecretField(name) || name === 'code' ? `${name}=${this.hide(name, value)}` : pair,
    );
  }

  #inNamed(fields: unknown): JsonObject {
    return Object.fromEntries(
      Object.entries(objectOf(fields)).map(([name, value]) => [name, this.#inHeader(name, stringOf(value))]),
    );
  }

  /** An option names the word after it. */
  #inWords(words: string[]): unknown[] {
    return words.map((word, index) => {
      const option = word.startsWith('-') ? undefined : /^--([\w-]+)$/.exec(words[index - 1] ?? '')?.[1];
      return this.inBody(word, option);
    });
  }

  #inHeader(name: string, value: string): string {
    return isCredentialName(name) || OPAQUE.test(value) ? this.#withScheme(name, value) : this.#byShape(value);
  }

  #withScheme(name: string, value: string): string {
    const [scheme = ''] = /^(bearer|basic|token|api-?key) +/i.exec(value) ?? [];
    return (
      scheme +
      this.hide(
        /^authorization$/i.test(name) ? (/^basic/i.test(scheme) ? 'basic_auth' : 'token') : name,
        value.slice(scheme.length),
      )
    );
  }

  #byShape(text: string): string {
    // A credential that was known by its name in one place may stand under any name in another.
    const known = [...this.values].filter(
      ([, value]) => value.length >= SHORTEST_RECOGNISED && !text.includes(this.#mark),
    );
    const [name, value] = known.find(([, each]) => text.includes(each)) ?? [];
    const rest = name && value ? text.replaceAll(value, this.reference(name)) : text;
    return rest.replace(SECRET_SHAPE, (found) => this.hide('token', found));
  }

  #nameFor(hint: string): string {
    const words = hint.replace(/^x-/i, '').replace(/([a-z])([A-Z])/g, '$1_$2');
    const base = `APP_${words.replace(/\W+/g, '_').toUpperCase()}`.replace(/^APP_APP_/, 'APP_');
    for (let number = 1; ; number += 1) {
      const name = number === 1 ? base : `${base}_${number}`;
      if (!this.names.has(name) && this.env[name] === undefined) return name;
    }
  }
}
