import { headerOf } from '../../../base/http.js';
import { pathText } from '../../../base/json-path.js';
import { isCredentialName, isSecretField } from '../../../base/redact.js';
import { isObject, textOf, type JsonObject } from '../../../base/values.js';
import { carrierOf } from './reply-rule.js';
import { looksLikeId, type Sent } from './turns.js';
import { cookiesSetBy, fieldsIn, valueOf, type Field, type Visit } from './visits.js';

/** What a browser, curl or the connection adds, and what names one request alone. */
const NOT_THE_APPLICATIONS =
  /^(:|sec-|if-|proxy-|x-forwarded-|accept-|(host|connection|keep-alive|upgrade|te|expect|content-length|content-encoding|transfer-encoding|user-agent|referer|cookie|cache-control|pragma|priority|dnt|upgrade-insecure-requests|baggage|traceparent|tracestate|sentry-trace)$)/;
const THREAD_NAME = /^(x-)?(\w+[_-])?(conversation|conv|thread|chat|session|dialog)s?([_-]?(id|uuid|key|hash|slug))?$/i;
const ID_NAME = /(^|[_-])(id|uuid)s?$|[a-z]I[dD]s?$/;

/** Placeholders, by the value that each stood for. */
export type Names = Map<string, string>;

/** A value in a request that may have come from somewhere. */
export interface Used extends Field {
  isSecret: boolean;
  isThread: boolean;
}

export const isThreadName = (name: string): boolean => THREAD_NAME.test(name);

const ownHeaders = ({ headers }: Visit): [string, string][] =>
  Object.entries(headers).filter(([name]) => !NOT_THE_APPLICATIONS.test(name));

/** The ids and credentials of a request. One in its path is named by the segment before it. */
export function usedBy({ visit, parts }: Sent): Used[] {
  const route = new URL(visit.url).pathname.split('/').map((text, index, all) => ({ [all[index - 1] ?? '']: text }));
  const headers = Object.fromEntries(
    ownHeaders(visit).map(([name, value]) => [name, value.replace(/^(bearer|token) +/i, '')]),
  );
  return fieldsIn({ route, headers, ...parts }).flatMap((field) => {
    const { name, text, path } = field;
    const isSecret =
      path[0] === 'headers'
        ? isCredentialName(name) && !/idempot/.test(name)
        : path[0] !== 'route' && isSecretField(name);
    const isId =
      looksLikeId(text) || (path[0] === 'route' ? /^\d+$/.test(text) : ID_NAME.test(name) || isThreadName(name));
    // In /chat/ID the id may as well be a bot's.
    const isThread = isThreadName(name) && !(path[0] === 'route' && name === 'chat');
    return text !== '' && !/\s/.test(text) && (isSecret || isId) ? [{ ...field, isSecret, isThread }] : [];
  });
}

/** Where a response gave this value, as `capture` says it. */
export function givenBy(
  visit: Visit,
  text: string,
  events = carrierOf(visit).events,
): { name: string; from: unknown } | undefined {
  const isNamed = (name: string): boolean => text.length >= 8 || ID_NAME.test(name) || isThreadName(name);
  for (const { data } of events.filter((event) => event.data.includes(text))) {
    const fields = fieldsIn(valueOf(data)).filter((each) => each.text === text && isNamed(each.name));
    const [field] = fields.sort((a, b) => a.path.length - b.path.length);
    if (field) return { name: field.name, from: pathText(field.path) };
  }
  const cookie = cookiesSetBy(visit).find(([, value]) => value === text)?.[0];
  if (cookie) return { name: cookie, from: { cookie } };
  const header = Object.keys(visit.replyHeaders).find(
    (name) => headerOf(visit.replyHeaders, name) === text && isNamed(name),
  );
  return header === undefined ? undefined : { name: header, from: { header } };
}

/** A value with placeholders for all that has a name. A short id is replaced only where an id belongs. */
export function templated(value: unknown, names: Names, name = 'id'): unknown {
  if (Array.isArray(value)) return value.map((item) => templated(item, names, name));
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, templated(item, names, key)]));
  if (value === undefined || value === null || typeof value === 'boolean') return value;
  const whole = names.get(textOf(value));
  if (whole && (ID_NAME.test(name) || isThreadName(name) || isSecretField(name))) return whole;
  if (typeof value !== 'string') return value;
  return [...names].reduce(
    (text, [seen, placeholder]) => (seen.length >= 8 ? text.replaceAll(seen, () => placeholder) : text),
    value,
  );
}

/** A request as the `app` section gives one, but for its cookies. */
export function requestOf(
  { visit, parts }: Sent,
  names: Names,
): { url: string; method?: string | undefined; headers: JsonObject; body: unknown } {
  const { origin, pathname } = new URL(visit.url);
  const path = pathname.split('/').map((segment) => textOf(templated(segment, names)));
  const escaped = (text: string): string => encodeURIComponent(text).replace(/%7B(\w+)%7D/g, '{$1}');
  const query = Object.entries(parts.query)
    .filter(([name]) => !('EIO' in parts.query && ['EIO', 'transport', 'sid', 't'].includes(name)))
    .map(([name, value]) => `${encodeURIComponent(name)}=${escaped(textOf(templated(value, names, name)))}`);
  const headers = ownHeaders(visit).flatMap(([name, value]): [string, unknown][] => {
    if (name === 'accept' && /\*\/\*/.test(value)) return [];
    if (name !== 'content-type') return [[name, templated(value, names, name)]];
    const isJson = typeof parts.body === 'object' && /^\s*[{[]/.test(visit.body);
    // curl -d calls JSON a form, and an application that took it did not look.
    if (parts.body === undefined || (isJson && /^application\/(json|x-www-form)/i.test(value))) return [];
    return [[name, isJson && !/json/i.test(value) ? 'application/json' : value.replace(/; *boundary=.*/i, '')]];
  });
  return {
    url: origin + path.join('/') + (query.length > 0 ? `?${query.join('&')}` : ''),
    method: visit.method === 'POST' ? undefined : visit.method,
    headers: Object.fromEntries(headers),
    body: templated(parts.body, names, ''),
  };
}
