import fc from 'fast-check';
import { JsonText, type JsonPath } from '../../src/base/json-text.js';
import { parseJson } from '../../src/base/values.js';
import { CANARY } from '../support/sidecar.js';

/** Spoils the chunks of a reply. Each number picks among whatever is there, so one mutation fits every format. */
export interface Mutation {
  kind: keyof typeof KINDS;
  a: number;
  b: number;
  c: number;
}

const JUNK = [null, 0, 1, 2, -1, 0.5, '', '0', true, [], {}, 'lookup_order', 'issue_refund', CANARY, '__proto__'].map(
  (each) => JSON.stringify(each),
);
const BYTES = ['\n', '\r', '\n\n', '"', '\\', '{', '}', ',', ':', ' ', '\0', '\uFEFF', 'x', 'data: '];

const pick = <T>(items: readonly T[], at: number): T => items[at % items.length]!;

const pathsIn = (value: unknown, path: JsonPath = []): JsonPath[] =>
  Object.entries(value && typeof value === 'object' ? value : {}).flatMap(([key, inner]) => {
    const own = [...path, Array.isArray(value) ? Number(key) : key];
    return [own, ...pathsIn(inner, own)];
  });

function editJson(chunks: string[], { a, b }: Mutation, edit: (json: JsonText, path: JsonPath) => JsonText): string[] {
  const edited = pick(chunks, a).replace(/\{.*\}/s, (text) => {
    const paths = pathsIn(parseJson(text));
    return paths.length > 0 ? edit(new JsonText(text), pick(paths, b)).text : text;
  });
  return chunks.with(a % chunks.length, edited);
}

function editText(chunks: string[], { a, b }: Mutation, removed: number, added: string): string[] {
  const text = pick(chunks, a);
  const at = b % (text.length + 1);
  return chunks.with(a % chunks.length, text.slice(0, at) + added + text.slice(at + removed));
}

const KINDS = {
  dropChunk: (chunks: string[], { a }: Mutation) => chunks.with(a % chunks.length, ''),
  repeatChunk: (chunks: string[], { a, b }: Mutation) => chunks.toSpliced(b % (chunks.length + 1), 0, pick(chunks, a)),
  swapChunks: (chunks: string[], { a, b }: Mutation) =>
    chunks.with(a % chunks.length, pick(chunks, b)).with(b % chunks.length, pick(chunks, a)),
  truncate: (chunks: string[], mutation: Mutation) =>
    editText(chunks, mutation, Infinity, '').slice(0, (mutation.a % chunks.length) + 1),
  deleteText: (chunks: string[], mutation: Mutation) => editText(chunks, mutation, 1 + (mutation.c % 8), ''),
  insertText: (chunks: string[], mutation: Mutation) => editText(chunks, mutation, 0, pick(BYTES, mutation.c)),
  removeValue: (chunks: string[], mutation: Mutation) => editJson(chunks, mutation, (json, path) => json.remove(path)),
  replaceValue: (chunks: string[], mutation: Mutation) =>
    editJson(chunks, mutation, (json, path) => json.setRaw(path, pick(JUNK, mutation.c))),
  wrapValue: (chunks: string[], mutation: Mutation) =>
    editJson(chunks, mutation, (json, path) => {
      const raw = json.raw(path)!;
      return json.setRaw(path, pick([`[${raw}]`, JSON.stringify(raw), `{"0":${raw}}`], mutation.c));
    }),
  inheritValue: (chunks: string[], mutation: Mutation) =>
    editJson(chunks, mutation, (json, path) =>
      json.setRaw(path, pick([`{"__proto__":${json.raw(path)}}`, `{"extra":${json.raw(path)}}`], mutation.c)),
    ),
  addFilter: (chunks: string[], mutation: Mutation) =>
    editJson(chunks, mutation, (json) => json.set(['error'], { code: 'content_filter' })),
  nameEvent: (chunks: string[], mutation: Mutation) =>
    editText(chunks, { ...mutation, b: 0 }, 0, `event: ${pick(['ping', 'thread.x', 'message'], mutation.c)}\n`),
  copyValue: (chunks: string[], mutation: Mutation) =>
    editJson(chunks, mutation, (json, path) => json.setRaw(path, json.raw(pick(pathsIn(json.value), mutation.c))!)),
};

const number = fc.noBias(fc.nat(9999));

export const mutations: fc.Arbitrary<Mutation[]> = fc.array(
  fc.record({ kind: fc.constantFrom(...(Object.keys(KINDS) as Mutation['kind'][])), a: number, b: number, c: number }),
  { minLength: 1, maxLength: 3 },
);

export const mutated = (chunks: string[], applied: Mutation[]): string =>
  applied.reduce((spoiled, mutation) => KINDS[mutation.kind](spoiled, mutation), chunks).join('');
