import { parseTree, type Node } from 'jsonc-parser';
import { arrayOf, isObject } from './values.js';

export type JsonPath = readonly (string | number)[];

/**
 * A JSON document that is edited by splicing its text. Parsing and serialising again would round large integers,
 * reorder numeric keys and respell numbers. Every edit returns a new document.
 */
export class JsonText {
  #value: unknown;
  #tree: Node | undefined;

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
    return node?.type === 'array' ? (node.children ?? []).map((child) => this.#source(child)) : [];
  }

  set(path: JsonPath, value: unknown): JsonText {
    return this.setRaw(path, JSON.stringify(value));
  }

  /** Replaces the value at `path` with the JSON text `json`, adding the key, and its parents, if they are missing. */
  setRaw(path: JsonPath, json: string): JsonText {
    const node = this.#find(path);
    if (node) return this.#replace(node.offset, node.offset + node.length, json);
    const member = `${JSON.stringify(path.at(-1))}:${json}`;
    const parent = this.#find(path.slice(0, -1));
    if (parent?.type !== 'object') return this.setRaw(path.slice(0, -1), `{${member}}`);
    return this.#spliceChildren(parent, parent.children?.length ?? 0, 0, [member]);
  }

  remove(path: JsonPath): JsonText {
    const node = this.#find(path);
    const child = node?.parent?.type === 'property' ? node.parent : node;
    if (!child?.parent?.children) return this;
    const removed = this.#spliceChildren(child.parent, child.parent.children.indexOf(child), 1, []);
    // Removing the last of two equal keys must not uncover the first.
    return child.type === 'property' ? removed.remove(path) : removed;
  }

  /** As `Array.prototype.splice`, with JSON texts as items. A missing array is created. */
  splice(path: JsonPath, start: number, deleteCount: number, items: readonly string[]): JsonText {
    const node = this.#find(path);
    if (node?.type !== 'array') return this.setRaw(path, `[${items.join(',')}]`);
    return this.#spliceChildren(node, start, deleteCount, items);
  }

  append(path: JsonPath, items: readonly string[]): JsonText {
    return this.splice(path, Infinity, 0, items);
  }

  #spliceChildren(parent: Node, start: number, deleteCount: number, items: readonly string[]): JsonText {
    const children = parent.children ?? [];
    const before = children.slice(0, start).at(-1);
    const after = children[start + deleteCount];
    const from = before ? before.offset + before.length : parent.offset + 1;
    const to = after ? after.offset : parent.offset + parent.length - 1;
    return this.#replace(from, to, [...(before ? [''] : []), ...items, ...(after ? [''] : [])].join(','));
  }

  #replace(from: number, to: number, text: string): JsonText {
    return new JsonText(this.text.slice(0, from) + text + this.text.slice(to));
  }

  #source(node: Node): string {
    return this.text.slice(node.offset, node.offset + node.length);
  }

  #find(path: JsonPath): Node | undefined {
    let node = (this.#tree ??= parseTree(this.text));
    for (const key of path) {
      // Of two equal keys the last one counts, as it does for JSON.parse.
      node =
        typeof key === 'number'
          ? node?.type === 'array'
            ? node.children?.[key]
            : undefined
          : node?.children?.findLast((child) => child.type === 'property' && child.children?.[0]?.value === key)
              ?.children?.[1];
    }
    return node;
  }
}

/** Every string value in a parsed document, with its path. */
export function stringsIn(value: unknown, path: JsonPath = []): { path: JsonPath; text: string }[] {
  if (typeof value === 'string') return [{ path, text: value }];
  if (Array.isArray(value)) return value.flatMap((item, index) => stringsIn(item, [...path, index]));
  return isObject(value) ? Object.entries(value).flatMap(([key, item]) => stringsIn(item, [...path, key])) : [];
}
