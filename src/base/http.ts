export type Headers = Record<string, string | string[] | undefined>;

/** A whole request to a provider. `url` is the path and query, as the application sent them. */
export interface HttpRequest {
  method: string;
  url: string;
  headers: Headers;
  body: Buffer;
}

export interface HttpResponse {
  status: number;
  headers: Headers;
  body: Buffer;
}

export function headerOf(headers: Headers, name: string): string {
  const value = headers[name];
  return Array.isArray(value) ? value.join(', ') : (value ?? '');
}

/** A URL without its query, which may hold a key. */
export function pathOf(url: string): string {
  const query = url.indexOf('?');
  return query < 0 ? url : url.slice(0, query);
}

/** Gateways have statuses of their own for a whole reply, such as Portkey's 246 for one that a guardrail flagged. */
export const isSuccess = (status: number): boolean => status >= 200 && status < 300;

export const withoutEndingSlashes = (url: string): string => url.replace(/(?<!\/)\/+$/, '');

/** How long a 429 asks us to wait, or undefined if it does not say. */
export function retryAfterMs(headers: Headers, now: number): number | undefined {
  const exact = Number.parseFloat(headerOf(headers, 'retry-after-ms'));
  if (exact >= 0) return exact;
  const stated = headerOf(headers, 'retry-after');
  const wait = /^[\d.]+$/.test(stated) ? Number(stated) * 1000 : Date.parse(stated) - now;
  return Number.isNaN(wait) ? undefined : Math.max(0, wait);
}
