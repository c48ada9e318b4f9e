import type { Dispatcher } from 'undici';
import { headerOf, pathOf, type Headers, type HttpRequest, withoutEndingSlashes } from '../../base/http.js';
import { credentialsOf } from '../../base/redact.js';
import type { Config } from '../config/schema.js';
import type { UpstreamConfig } from '../config/sections/upstream.js';
import { fetchWhole, type WholeResponse } from './client.js';

// RFC 9110, section 7.6.1, and `expect`, which Node has already answered.
const HOP_BY_HOP = new Set([
  'connection',
  'keep-alive',
  'proxy-connection',
  'proxy-authorization',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
  'expect',
  'host',
]);

export function endToEndHeaders(headers: Headers): Headers {
  const named = headerOf(headers, 'connection').toLowerCase();
  const listed = named === '' || named === 'keep-alive' ? [] : named.split(',').map((name) => name.trim());
  const kept: Headers = {};
  for (const name in headers) if (!HOP_BY_HOP.has(name) && !listed.includes(name)) kept[name] = headers[name];
  return kept;
}

export interface Destination {
  origin: string;
  path: string;
  headers: Headers;
  silenceMs: number;
}

interface Provider {
  origin: string;
  basePath: string;
  headers: Headers;
  silenceMs: number;
}

/** The configured providers. */
export class Upstreams {
  readonly #only: Provider | undefined;
  readonly #named: Map<string, Provider>;
  /** Configured values that must stay out of transcripts. */
  readonly credentials: string[];

  constructor(
    config: Pick<Config, 'upstream' | 'upstreams'>,
    readonly agent: Dispatcher,
  ) {
    this.#only = config.upstream && providerOf(config.upstream);
    this.#named = new Map(Object.entries(config.upstreams ?? {}).map(([name, each]) => [name, providerOf(each)]));
    this.credentials = [this.#only ?? [], ...this.#named.values()]
      .flat()
      .flatMap(({ headers }) => credentialsOf(headers));
  }

  /** Where a request goes; undefined if its first path segment names no upstream. */
  destinationOf(url: string, headers: Headers): Destination | undefined {
    const name = this.#only ? '' : (/^\/([^/?]*)/.exec(url)?.[1] ?? '');
    const provider = this.#only ?? this.#named.get(name);
    if (!provider) return undefined;
    const path = provider.basePath + (this.#only ? url : url.slice(name.length + 1));
    return {
      origin: provider.origin,
      path: path.startsWith('/') ? path : `/${path}`,
      headers: Object.assign(endToEndHeaders(headers), provider.headers),
      silenceMs: provider.silenceMs,
    };
  }

  get unknownUpstreamMessage(): string {
    return `the path names no upstream; start it with one of ${[...this.#named.keys()].map((name) => `/${name}`).join(', ')}`;
  }

  /** Sends a request whose reply Siskin must read. `path` is the one that the provider got, less its query. */
  async fetch(request: HttpRequest, signal: AbortSignal): Promise<WholeResponse & { path: string }> {
    const { 'content-length': _recounted, ...headers } = request.headers;
    const to = this.destinationOf(request.url, { ...headers, 'accept-encoding': 'identity' });
    if (!to) throw new Error(this.unknownUpstreamMessage);
    const { method, body } = request;
    const response = await fetchWhole(this.agent, {
      url: to.origin + to.path,
      method,
      headers: to.headers,
      body,
      signal,
      silenceMs: to.silenceMs,
    });
    return { ...response, headers: endToEndHeaders(response.headers), path: pathOf(to.path) };
  }
}

function providerOf({ url, headers, timeout_seconds: timeout }: UpstreamConfig): Provider {
  const { origin, pathname } = new URL(url);
  const lowerCased = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value] as const);
  return {
    origin,
    basePath: withoutEndingSlashes(pathname),
    headers: Object.fromEntries(lowerCased),
    silenceMs: timeout * 1000,
  };
}
