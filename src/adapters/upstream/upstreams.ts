import type { Dispatcher } from 'undici';
import { headerOf, pathOf, type Headers, type HttpRequest, withoutEndingSlashes } from '../../base/http.js';
import { credentialsOf } from '../../base/redact.js';
import { messageOf } from '../../base/values.js';
import { errorBodyFor } from '../../core/wire/formats/registry.js';
import type { Config } from '../config/schema.js';
import type { UpstreamConfig } from '../config/sections/upstream.js';
import { AwsSigner, withoutSignature } from './aws-signer.js';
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
  /** If there is one, the request needs the headers that it gives. */
  signer: AwsSigner | undefined;
}

interface Provider {
  origin: string;
  basePath: string;
  headers: Headers;
  silenceMs: number;
  signer: AwsSigner | undefined;
}

/** The configured providers. */
export class Upstreams {
  readonly #only: Provider | undefined;
  readonly #named: Map<string, Provider>;
  readonly #configured: string[];
  readonly #signers: AwsSigner[];

  constructor(
    config: Pick<Config, 'upstream' | 'upstreams'>,
    readonly agent: Dispatcher,
  ) {
    this.#only = config.upstream && providerOf(config.upstream, agent);
    this.#named = new Map(
      Object.entries(config.upstreams ?? {}).map(([name, each]) => [name, providerOf(each, agent)]),
    );
    const providers = [this.#only ?? [], ...this.#named.values()].flat();
    this.#configured = providers.flatMap(({ headers }) => credentialsOf(headers));
    this.#signers = providers.flatMap(({ signer }) => signer ?? []);
  }

  /** Siskin's own, which must stay out of transcripts. */
  get credentials(): string[] {
    return [...this.#configured, ...this.#signers.flatMap(({ secrets }) => secrets)];
  }

  get hasCredentials(): boolean {
    return this.#configured.length + this.#signers.length > 0;
  }

  /** Whether a request to this URL is signed, which takes its whole body. */
  signs(url: string): boolean {
    return this.#signers.length > 0 && this.destinationOf(url, {})?.signer !== undefined;
  }

  /** Where a request goes; undefined if its first path segment names no upstream. */
  destinationOf(url: string, headers: Headers): Destination | undefined {
    const name = this.#only ? '' : (/^\/([^/?]*)/.exec(url)?.[1] ?? '');
    const provider = this.#only ?? this.#named.get(name);
    if (!provider) return undefined;
    const path = provider.basePath + (this.#only ? url : url.slice(name.length + 1));
    const replacesKey = provider.headers.authorization !== undefined;
    return {
      origin: provider.origin,
      path: path.startsWith('/') ? path : `/${path}`,
      headers: Object.assign(endToEndHeaders(replacesKey ? withoutSignature(headers) : headers), provider.headers),
      silenceMs: provider.silenceMs,
      signer: provider.signer,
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
    try {
      if (to.signer) to.headers = await to.signer.sign(method, to, body);
    } catch (error) {
      const refusal = Buffer.from(errorBodyFor(request.url, 403, `Siskin: ${messageOf(error)}`));
      return { status: 403, headers: { 'content-type': 'application/json' }, body: refusal, path: pathOf(to.path) };
    }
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

function providerOf({ url, headers, timeout_seconds: timeout, sigv4 }: UpstreamConfig, agent: Dispatcher): Provider {
  const { origin, pathname } = new URL(url);
  const lowerCased = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value] as const);
  return {
    origin,
    basePath: withoutEndingSlashes(pathname),
    headers: Object.fromEntries(lowerCased),
    silenceMs: timeout * 1000,
    signer: sigv4 && new AwsSigner(url, sigv4.region, agent),
  };
}
