import { exactJson } from './exact-json.js';

export type JsonObject = Record<string, unknown>;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

// Tolerant readers, for JSON that a provider or an application wrote.
export const objectOf = (value: unknown): JsonObject => (isObject(value) ? value : {});
export const arrayOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
export const stringOf = (value: unknown): string => (typeof value === 'string' ? value : '');
export const numberOf = (value: unknown): number => (typeof value === 'number' ? value : 0);

/** A string as it is, anything else as JSON. */
export const textOf = (value: unknown): string => (typeof value === 'string' ? value : (exactJson(value) ?? ''));

const START_OF_JSON = /^\s*(?:[-"[{\d]|true|false|null)/;

export function parseJson(text: string): unknown {
  // Most texts that are tried are prose, and an exception costs as much as parsing a kilobyte.
  if (!START_OF_JSON.test(text)) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Far more than real schemas need, and far less than would overflow the stack of code that walks a value. */
export const MAX_DEPTH = 200;

export function isTooDeep(value: unknown, room = MAX_DEPTH): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return room === 0 || Object.values(value).some((inner) => isTooDeep(inner, room - 1));
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  // A refused connection to a name with several addresses arrives as an AggregateError with no message.
  return error.message || (error instanceof AggregateError ? messageOf(error.errors[0]) : error.name);
}

export function clip(text: string, length = 200): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

/** The start of a text, on one line. */
export const clipToLine = (text = ''): string => clip(text.trim().slice(0, 10_000).replace(/\s+/g, ' '));

export const unique = <T>(items: Iterable<T>): T[] => [...new Set(items)];

/** As `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** A number with its noun: "1 trial", "2 trials". */
export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

/** The source of a regular expression that matches just this text. */
export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
