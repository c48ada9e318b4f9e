import { parseExactly } from '../../../base/exact-json.js';
import { headerOf, type Headers } from '../../../base/http.js';
import type { JsonPath } from '../../../base/json-text.js';
import { isObject, objectOf, type JsonObject } from '../../../base/values.js';

// A chat's request or reply is told by its first fields, and a larger one must not make init slow.
const MOST_FIELDS = 5000;
const DEEPEST = 24;

export interface Frame {
  at: number;
  /** By the client. */
  sent: boolean;
  text: string;
}

/** A request to the application and its response, as init watched it, sent it or read it from a file. */
export interface Visit {
  /** When it was sent, in milliseconds. */
  at: number;
  /** When the last of its response came. */
  endedAt?: number;
  method: string;
  url: string;
  /** By lower-case name. */
  headers: Record<string, string>;
  body: string;
  status: number;
  replyHeaders: Headers;
  reply: string;
  /** If it opened a WebSocket. */
  frames?: Frame[];
}

/** A value that holds no other. */
export interface Field {
  path: JsonPath;
  /** The nearest key that is a name. */
  name: string;
  value: unknown;
  /** Empty unless it is a string or a number. */
  text: string;
  /** The lists and objects around it, outermost first. */
  within: unknown[];
}

export function fieldsIn(root: unknown): Field[] {
  const fields: Field[] = [];
  const walk = (value: unknown, path: JsonPath, name: string, within: unknown[]): void => {
    if (fields.length >= MOST_FIELDS || path.length > DEEPEST || value === undefined) return;
    if (typeof value === 'object' && value !== null) {
      const inner = [...within, value];
      if (Array.isArray(value)) value.forEach((item, index) => walk(item, [...path, index], name, inner));
      else for (const [key, item] of Object.entries(value)) walk(item, [...path, key], key, inner);
    } else {
      const isText = typeof value === 'string' || typeof value === 'number' || typeof value === 'bigint';
      fields.push({ path, name, value, text: isText ? String(value) : '', within });
    }
  };
  walk(root, [], '', []);
  return fields;
}

export const valueAt = (root: unknown, path: JsonPath): unknown =>
  path.reduce<unknown>((value, key) => (Array.isArray(value) ? value[Number(key)] : objectOf(value)[key]), root);

/** A copy of `root` that has `value` at `path`. */
export function withValue(root: unknown, [key, ...rest]: JsonPath, value: unknown): unknown {
  if (key === undefined) return value;
  const inner = withValue(valueAt(root, [key]), rest, value);
  if (typeof key === 'string') return { ...objectOf(root), [key]: inner };
  return Object.assign(Array.isArray(root) ? [...(root as unknown[])] : [], { [key]: inner });
}

/** JSON as its value, and other text as it is. */
export function valueOf(text: string): unknown {
  const value = parseExactly(text);
  return typeof value === 'object' || typeof value === 'string' ? value : text;
}

/** A request's body as `app.body` would give it. A form's files are left out. */
export function bodyOf({ headers, body }: Pick<Visit, 'headers' | 'body'>): unknown {
  if (body === '') return undefined;
  const type = headerOf(headers, 'content-type');
  const boundary = /^multipart\/.*boundary="?([^";]+)/i.exec(type)?.[1];
  if (boundary) return partsIn(body, boundary);
  const value = parseExactly(body);
  if (isObject(value) || Array.isArray(value)) return value;
  return /x-www-form-urlencoded/i.test(type) ? Object.fromEntries(new URLSearchParams(body)) : body;
}

function partsIn(body: string, boundary: string): JsonObject {
  const parts = body.split(`--${boundary}`).flatMap((part): [string, string][] => {
    const end = part.indexOf('\r\n\r\n');
    const head = part.slice(0, Math.max(0, end));
    const name = /\bname="([^"]*)"/.exec(head)?.[1];
    return name === undefined || head.includes('filename=') ? [] : [[name, part.slice(end + 4, -2)]];
  });
  return Object.fromEntries(parts);
}

export function cookiesIn(header = ''): [name: string, value: string][] {
  return header.split(';').flatMap((pair): [string, string][] => {
    const at = pair.indexOf('=');
    return at > 0 ? [[pair.slice(0, at).trim(), pair.slice(at + 1).trim()]] : [];
  });
}

export const cookiesSetBy = ({ replyHeaders }: Visit): [name: string, value: string][] =>
  [replyHeaders['set-cookie'] ?? []].flat().flatMap((line) => cookiesIn(line).slice(0, 1));
