import { fill, mapStrings, placeholdersOf } from '../../../base/template.js';
import { isObject, textOf } from '../../../base/values.js';
import type { AppRequest } from '../../../adapters/config/sections/app-requests.js';
import type { AppConfig } from '../../../adapters/config/sections/app.js';

export type TemplateValues = ReadonlyMap<string, unknown>;

export interface FilledRequest {
  url: string;
  method: string;
  headers: Record<string, string>;
  body: string | undefined;
}

const asTexts = (values: TemplateValues): Map<string, string> =>
  new Map([...values].map(([name, value]) => [name, textOf(value)]));

/** Fills every string. One that is a placeholder and nothing else becomes the value itself, be it a list or a number. */
export function fillJson(template: unknown, values: TemplateValues): unknown {
  const texts = asTexts(values);
  return mapStrings(template, (text) => values.get(/^\{(\w+)\}$/.exec(text)?.[1] ?? '') ?? fill(text, texts));
}

export function urlOf(app: AppConfig, { url }: AppRequest): string {
  return url.startsWith('/') ? (/^\w+:\/\/[^/?#]*/.exec(app.url)?.[0] ?? '') + url : url;
}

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
      new URL(urlOf(app, request)).origin === new URL(app.url).origin &&
      !/^(content-type|accept)$/i.test(name) &&
      placeholdersOf(value).every((each) => values.has(each)),
  );
  const own = Object.fromEntries(
    [...inherited, ...Object.entries(request.headers)].map(([name, value]) => [name.toLowerCase(), fill(value, texts)]),
  );
  const baggage = [own.baggage, trial.baggage].filter(Boolean).join(',');
  const headers = { ...basicAuthOf(url), ...own, ...trial, ...(baggage && { baggage }) };
  if (request.body === undefined) return { url, method: request.method, headers, body: undefined };
  const type = own['content-type'] ?? defaultTypeOf(request.body);
  return {
    url,
    method: request.method,
    headers: { ...headers, 'content-type': type },
    body: encodeBody(request.body, type, values),
  };
}

function basicAuthOf(url: string): { authorization?: string } {
  const { username, password } = new URL(url);
  if (!username && !password) return {};
  return { authorization: `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString('base64')}` };
}

const isJsonText = (body: string): boolean => /^\s*(\{\s*"|\[\s*[{"])/.test(body);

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
    if (isJsonText(body)) return JSON.stringify(fillJson(JSON.parse(body), values));
  }
  const filled = fillJson(body, values);
  return isForm && isObject(filled)
    ? new URLSearchParams(
        Object.entries(filled).map(([name, value]): [string, string] => [name, textOf(value)]),
      ).toString()
    : JSON.stringify(filled);
}
