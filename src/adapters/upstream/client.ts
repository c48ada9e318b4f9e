import { promisify } from 'node:util';
import { brotliDecompress, unzip } from 'node:zlib';
import { Agent, Pool, ProxyAgent, type Dispatcher } from 'undici';
import { headerOf, type Headers, type HttpResponse } from '../../base/http.js';
import { messageOf } from '../../base/values.js';
import { egressProxyFor } from './egress.js';

/** The most that Siskin holds of one reply, before and after decompression. It also ends a stream that never would. */
export const MAX_REPLY_BYTES = 64 * 2 ** 20;
const TOO_LARGE = `the reply is over the limit of ${MAX_REPLY_BYTES / 2 ** 20} MiB`;

// Set outright, so that no variable turns it off.
const VERIFIED = { rejectUnauthorized: true };
const NO_TIME_OUTS = { headersTimeout: 0, bodyTimeout: 0 };

/** Every outgoing request goes through one of these, and from there through the environment's proxy, if it names one. */
export const createAgent = (env = process.env): Agent =>
  new Agent({
    connect: VERIFIED,
    ...NO_TIME_OUTS,
    factory(origin, options) {
      const proxy = egressProxyFor(origin, env);
      if (!proxy) return new Pool(origin, options);
      return new ProxyAgent({ uri: proxy.href, requestTls: VERIFIED, proxyTls: VERIFIED, ...NO_TIME_OUTS });
    },
  });

export interface WholeRequest {
  url: string;
  method: string;
  headers: Headers;
  body?: Buffer | string | undefined;
  signal?: AbortSignal | undefined;
  /** The longest silence, in milliseconds. */
  silenceMs?: number;
}

export interface WholeResponse extends HttpResponse {
  /** The connection failed in mid-body, for this reason. `body` is what had arrived. */
  broken?: string;
}

/** Sends a request and reads all of its reply, decompressed. Redirects are not followed. */
export async function fetchWhole(agent: Dispatcher, request: WholeRequest): Promise<WholeResponse> {
  const [, origin = '', path = ''] = /^(\w+:\/\/[^/?#]*)([^#]*)/.exec(request.url) ?? [];
  const response = await agent.request({
    origin: new URL(origin).origin,
    path: (path.startsWith('/') ? path : `/${path}`).replace(/[^\x21-\x7e]+/g, encodeURI),
    method: request.method,
    headers: request.headers,
    body: request.body?.length ? request.body : null,
    signal: request.signal,
    headersTimeout: request.silenceMs,
    bodyTimeout: request.silenceMs,
  });
  const { 'content-length': _length, 'content-encoding': _encoding, ...headers } = response.headers;
  const chunks: Buffer[] = [];
  let broken: string | undefined;
  try {
    let size = 0;
    for await (const chunk of response.body as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > MAX_REPLY_BYTES) throw new Error(TOO_LARGE);
      chunks.push(chunk);
    }
  } catch (error) {
    broken = messageOf(error);
  }
  const body = await decompress(Buffer.concat(chunks), headerOf(response.headers, 'content-encoding'));
  return { status: response.statusCode, headers, body, ...(broken !== undefined && { broken }) };
}

export async function decompress(body: Buffer, encoding: string): Promise<Buffer> {
  if (/^(identity)?$/i.test(encoding) || body.length === 0) return body;
  const inflate = /^br$/i.test(encoding) ? promisify(brotliDecompress) : promisify(unzip);
  return inflate(body, { maxOutputLength: MAX_REPLY_BYTES }).catch((error: unknown) => {
    throw error instanceof RangeError ? new Error(TOO_LARGE) : error;
  });
}
