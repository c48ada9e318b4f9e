import type { Dispatcher } from 'undici';
import { headerOf } from '../../base/http.js';
import { fetchWhole } from './client.js';

// Requests to Bedrock wait for the credentials.
const SILENCE_MS = 10_000;

interface AwsRequest {
  method: string;
  protocol: string;
  hostname: string;
  port?: number | undefined;
  path: string;
  query?: Record<string, string> | undefined;
  headers: Record<string, string>;
  body?: string | Uint8Array | undefined;
}

interface AwsTransport {
  handle(request: AwsRequest): Promise<{ response: { statusCode: number; headers: object; body: Uint8Array } }>;
}

/**
 * Sends the SDK's requests to STS and single sign-on as Siskin's others go, since its own client knows no proxy. The
 * SDK never uses this for an instance's or a container's metadata, which a proxy could not reach.
 */
export const awsTransport = (agent: Dispatcher): AwsTransport => ({
  async handle({ method, protocol, hostname, port, path, query, headers, body }) {
    const search = String(new URLSearchParams(query)).replaceAll('+', '%20');
    const url = `${protocol}//${hostname}${port ? `:${port}` : ''}${path}${search && `?${search}`}`;
    const reply = await fetchWhole(agent, {
      url,
      method,
      headers,
      body: Buffer.from(body ?? ''),
      silenceMs: SILENCE_MS,
    });
    if (reply.broken !== undefined) throw new Error(reply.broken);
    const joined = Object.keys(reply.headers).map((name) => [name, headerOf(reply.headers, name)] as const);
    return { response: { statusCode: reply.status, headers: Object.fromEntries(joined), body: reply.body } };
  },
});
