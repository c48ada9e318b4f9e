import { exactJson, parseExactly } from '../../../base/exact-json.js';
import { fill, mapStrings, placeholdersOf } from '../../../base/template.js';
import { isObject, textOf, type JsonObject } from '../../../base/values.js';
import { isJsonText, type AppRequest } from '../../../adapters/config/sections/app-requests.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';
import { multipartOf } from './multipart.js';

export type TemplateValues = ReadonlyMap<string, unknown>;

export interface FilledRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
}

export const asTexts = (values: TemplateValues): Map<string, string> =>
  new Map([...values].map(([name, value]) => [name, textOf(value ?? '')]));

/**
 * Fills every string. One that is a placeholder and nothing else becomes the value itself, be it a list or a number.
 * If that value is yet to be captured, its key is left out.
 */
export function fillJson(template: unknown, values: TemplateValues): unknown {
  const texts = asTexts(values);
  return mapStrings(template, (text) => {
    const name = /^\{(\w+)\}$/.exec(text)?.[1] ?? '';
    return values.has(name) ? values.get(name) : fill(text, texts);
  });
}

/** A socket's address is given as that of its handshake. */
export function urlOf(app: AppConfig, { url }: Pick<AppRequest, 'url'>): string {
  return (url.startsWith('/') ? (/^\w+:\/\/[^/?#]*/.exec(app.url)?.[0] ?? '') + url : url).replace(/^ws/i, 'http');
}

/** What is written to a socket or a pipe: text as it is, and anything else as JSON. */
export const messageFrom = (template: unknown, values: TemplateValues): string =>
  encodeBody(template, defaultTypeOf(template), values);

/** `trial` holds the headers that tie the request to its trial. */
export function fillRequest(
  app: AppConfig,
  request: AppRequest,
  values: TemplateValues,
  trial: Record<string, string>,
): FilledRequest {
  const texts = asTexts(values);
  const url = fill(urlOf(app, request), texts, (value) => encodeURIComponent(Buffer.from(value).toString()));
  // The application's headers go to its own origin alone, and a login goes without the token that it is to fetch.
  const inherited = Object.entries(app.headers).filter(
    ([name, value]) =>
      new URL(urlOf(app, request)).origin === new URL(urlOf(app, app)).origin &&
      !/^(content-type|accept)$/i.test(name) &&
      placeholdersOf(value).every((each) => values.has(each)),
  );
  const isAwaited = (name: string): boolean => values.has(name) && values.get(name) === undefined;
  const own = Object.fromEntries(
    [...inherited, ...Object.entries(request.headers)]
      .filter(([, value]) => !placeholdersOf(value).some(isAwaited))
      .map(([name, value]) => [name.toLowerCase(), fill(value, texts)]),
  );
  const baggage = [own.baggage, trial.baggage].filter(Boolean).join(',');
  const headers = { ...basicAuthOf(url), ...own, ...trial, ...(baggage && { baggage }) };
  if (request.body === undefined) return { url, method: request.method, headers, body: undefined };
  const given = own['content-type'] ?? defaultTypeOf(request.body);
  const { type, body } =
    /^multipart\/form-data/i.test(given) && isObject(request.body)
      ? multipartOf(formFields(request.body, values))
      : { type: given, body: encodeBody(request.body, given, values) };
  return { url, method: request.method, headers: { ...headers, 'content-type': type }, body };
}

/** A list that is written out is a field that repeats. */
const formFields = (form: JsonObject, values: TemplateValues): [string, unknown][] =>
  Object.entries(form)
    .flatMap(([name, given]) => [given].flat().map((each): [string, unknown] => [name, fillJson(each, values)]))
    .filter(([, value]) => value !== undefined);

function basicAuthOf(url: string): { authorization?: string } {
  const { username, password } = new URL(url);
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64')}` };
}

const defaultTypeOf = (body: unknown): string =>
  typeof body === 'string' && !isJsonText(body) && body !== '{messages}'
    ? 'text/plain; charset=utf-8'
    : 'application/json';

/** A value is escaped for the body's type, so that the text of a task stays text. */
function encodeBody(body: unknown, type: string, values: TemplateValues): string {
  const isForm = /x-www-form-urlencoded/i.test(type);
  if (typeof body === 'string') {
    if (isForm) return fill(body, asTexts(values), encodeURIComponent);
    if (!/json/i.test(type)) return fill(body, asTexts(values));
    if (isJsonText(body)) return exactJson(fillJson(parseExactly(body) ?? JSON.parse(body), values)) ?? '';
  }
  const filled = fillJson(body, values);
  return isForm && isObject(filled)
    ? new URLSearchParams(
        Object.entries(filled).flatMap(([name, value]): [string, string][] =>
          value === undefined ? [] : [[name, textOf(value)]],
        ),
      ).toString()
    : (exactJson(filled) ?? '');
}
