import { childrenOf, endOfString, rootOf, type Located } from './json-scan.js';
import { arrayOf, isObject } from './values.js';

export type JsonPath = readonly (string | number)[];

type Container = Located & { children?: Container[] };

/**
 * A JSON document that is edited by splicing its text. Parsing and serialising again would round large integers,
 * reorder numeric keys and respell numbers. Every edit returns a new document.
 */
export class JsonText {
  #value: unknown;
  #root: Container | undefined;

  constructor(readonly text: string) {}

  /** Throws a SyntaxError if the text is not JSON. */
  get value(): unknown {
    return (this.#value ??= JSON.parse(this.text));
  }

  get(path: JsonPath): unknown {
    return path.reduce<unknown>(
      (parent, key) => (typeof key === 'number' ? arrayOf(parent)[key] : isObject(parent) ? parent[key] : undefined),
      this.value,
    );
  }

  /** The source text of the value at `path`. */
  raw(path: JsonPath): string | undefined {
    const node = this.#find(path);
    return node && this.#source(node);
  }

  /** The source text of each element of the array at `path`. */
  rawItems(path: JsonPath): string[] {
    const node = this.#find(path);
    return this.#opensWith('[', node) ? this.#childrenOf(node).map((child) => this.#source(child)) : [];
  }

  set(path: JsonPath, value: unknown): JsonText {
    return this.setRaw(path, JSON.stringify(value));
  }

  /** Replaces the value at `path` with the JSON text `json`, adding the key, and its parents, if they are missing. */
  setRaw(path: JsonPath, json: string): JsonText {
    const node = this.#find(path);
    if (node) return this.#replace(node.start, node.end, json);
    const member = `${JSON.stringify(path.at(-1))}:${json}`;
    const parent = this.#find(path.slice(0, -1));
    if (!this.#opensWith('{', parent)) return this.setRaw(path.slice(0, -1), `{${member}}`);
    return this.#spliceChildren(parent, Infinity, 0, [member]);
  }

  remove(path: JsonPath): JsonText {
    const [parent, child] = [this.#find(path.slice(0, -1)), this.#find(path)];
    if (!parent || !child || child === parent) return this;
    const removed = this.#spliceChildren(parent, this.#childrenOf(parent).indexOf(child), 1, []);
    // Removing the last of two equal keys must not uncover the first.
    return child.key === undefined ? removed : removed.remove(path);
  }

  /** As `Array.prototype.splice`, with JSON texts as items. A missing array is created. */
  splice(path: JsonPath, start: number, deleteCount: number, items: readonly string[]): JsonText {
    const node = this.#find(path);
    if (!this.#opensWith('[', node)) return this.setRaw(path, `[${items.join(',')}]`);
    return this.#spliceChildren(node, start, deleteCount, items);
  }

  append(path: JsonPath, items: readonly string[]): JsonText {
    return this.splice(path, Infinity, 0, items);
  }

  #spliceChildren(parent: Container, start: number, deleteCount: number, items: readonly string[]): JsonText {
    const children = this.#childrenOf(parent);
    const before = children.slice(0, start).at(-1);
    const after = children[start + deleteCount];
    const from = before ? before.end : parent.start + 1;
    const to = after ? after.from : parent.end - 1;
    return this.#replace(from, to, [...(before ? [''] : []), ...items, ...(after ? [''] : [])].join(','));
  }

  #replace(from: number, to: number, text: string): JsonText {
    return new JsonText(this.text.slice(0, from) + text + this.text.slice(to));
  }

  #source({ start, end }: Located): string {
    return this.text.slice(start, end);
  }

  #opensWith(bracket: '[' | '{', node: Container | undefined): node is Container {
    return node !== undefined && this.text[node.start] === bracket;
  }

  #childrenOf(node: Container): Container[] {
    return (node.children ??= childrenOf(this.text, node));
  }

  #find(path: JsonPath): Container | undefined {
    let node: Container | undefined = (this.#root ??= rootOf(this.text));
    for (const key of path) {
      if (!this.#opensWith(typeof key === 'number' ? '[' : '{', node)) return undefined;
      const children = this.#childrenOf(node);
      // Of two equal keys the last one counts, as it does for JSON.parse.
      node = typeof key === 'number' ? children[key] : children.findLast((child) => child.key === key);
    }
    return node;
  }
}

/** A text as it stands within a string of JSON. */
export const escapedInJson = (text: string): string => JSON.stringify(text).slice(1, -1);

/** A JSON text with `text` in place of every string that is not a key. */
export function withEveryString(json: string, text: string): string {
  const colon = /\s*:/y;
  let [written, copied] = ['', 0];
  for (let start = json.indexOf('"'); start >= 0;) {
    const end = (colon.lastIndex = endOfString(json, start));
    if (!colon.test(json)) [written, copied] = [written + json.slice(copied, start) + JSON.stringify(text), end];
    start = json.indexOf('"', end);
  }
  return written + json.slice(copied);
}

/** A string in a parsed document. Its path is worked out when it is read, since most readers want the text alone. */
export interface StringAt {
  readonly text: string;
  /** The last step of the path. */
  readonly key: string | number;
  readonly depth: number;
  readonly path: JsonPath;
}

class Visited implements StringAt {
  readonly depth: number;

  constructor(
    readonly text: string,
    readonly key: string | number,
    readonly parent?: Visited,
  ) {
    this.depth = parent ? parent.depth + 1 : 0;
  }

  get path(): JsonPath {
    const keys = this.parent ? [this.key] : [];
    for (let step = this.parent; step?.parent; step = step.parent) keys.push(step.key);
    return keys.reverse();
  }
}

/** Every string value in a parsed document, in order. No nesting is too deep for it. */
export function stringsIn(root: unknown): StringAt[] {
  const found: StringAt[] = [];
  const values: unknown[] = [];
  const places: Visited[] = [];
  const add = (value: unknown, key: string | number, parent?: Visited): void => {
    if (typeof value !== 'string' && (typeof value !== 'object' || value === null)) return;
    values.push(value);
    places.push(new Visited(typeof value === 'string' ? value : '', key, parent));
  };
  add(root, '');
  for (let place = places.pop(); place; place = places.pop()) {
    const value = values.pop();
    if (Array.isArray(value))
      for (let index = value.length - 1; index >= 0; index -= 1) add(value[index], index, place);
    else if (isObject(value)) for (const key of Object.keys(value).reverse()) add(value[key], key, place);
    else found.push(place);
  }
  return found;
}
