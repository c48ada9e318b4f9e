import { createHash, createHmac } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Test } from 'tap';
import { REGION } from './format-clients.js';
import { sendJson, serve } from './http.js';
import { startProvider } from './provider.js';
import type { Model } from './simulated-api.js';

export const SISKIN_KEYS = {
  AWS_EC2_METADATA_DISABLED: 'true',
  // A profile would come before these keys.
  AWS_PROFILE: undefined,
  AWS_ACCESS_KEY_ID: 'AKIDSISKINEXAMPLE',
  AWS_SECRET_ACCESS_KEY: 'the-sidecar-secret',
  AWS_SESSION_TOKEN: 'the-sidecar-session-token',
};

/** Sets variables for one test. Undefined removes one. */
export function withEnvironment(t: Test, variables: Record<string, string | undefined>): void {
  const set = (name: string, value?: string) =>
    value === undefined ? delete process.env[name] : (process.env[name] = value);
  for (const [name, value] of Object.entries(variables)) {
    const before = process.env[name];
    set(name, value);
    t.teardown(() => void set(name, before));
  }
}

const sha256 = (data: string | Buffer) => createHash('sha256').update(data).digest('hex');
const escaped = (text: string) =>
  encodeURIComponent(text).replace(/[!'()*]/g, (each) => `%${each.charCodeAt(0).toString(16).toUpperCase()}`);

/** Signature Version 4, worked out from its specification and with none of AWS's code. */
export function isSignedWith(secret: string, { method, url, headers }: IncomingMessage, body: Buffer): boolean {
  const [, scope = '', names = '', signature] =
    /^AWS4-HMAC-SHA256 Credential=\w+\/(\S+), SignedHeaders=(\S+), Signature=(\w+)$/.exec(
      headers.authorization ?? '',
    ) ?? [];
  const [path = '', query] = url!.split('?');
  const canonical = [
    method,
    path.split('/').map(escaped).join('/'),
    [...new URLSearchParams(query)]
      .map((pair) => pair.map(escaped).join('='))
      .sort()
      .join('&'),
    names
      .split(';')
      .map((name) => `${name}:${headers[name]}\n`)
      .join(''),
    names,
    sha256(body),
  ].join('\n');
  const hmac = (key: string | Buffer, data: string) => createHmac('sha256', key).update(data).digest();
  const key = scope.split('/').reduce<string | Buffer>(hmac, `AWS4${secret}`);
  const expected = hmac(key, ['AWS4-HMAC-SHA256', headers['x-amz-date'], scope, sha256(canonical)].join('\n'));
  return (
    signature === expected.toString('hex') &&
    scope.endsWith(`/${REGION}/bedrock/aws4_request`) &&
    names.split(';').includes('host')
  );
}

/** A simulated provider behind a check of each request's signature. As AWS does, it quotes the token that it refuses. */
export async function startSignedProvider(t: Test, model: Model, secret = SISKIN_KEYS.AWS_SECRET_ACCESS_KEY) {
  const provider = await startProvider(t, model);
  const signatures = { good: 0, bad: 0 };
  const url = await serve(t, async (request, response, body) => {
    const isGood = isSignedWith(secret, request, body) && url.endsWith(request.headers.host!);
    signatures[isGood ? 'good' : 'bad'] += 1;
    if (!isGood) {
      const message = `The request signature we calculated does not match: ${request.headers['x-amz-security-token']}`;
      return sendJson(response, { message }, 403, { 'x-amzn-errortype': 'InvalidSignatureException' });
    }
    const reply = await fetch(provider.url + request.url, { method: 'POST', body: String(body) });
    response.writeHead(reply.status, { 'content-type': reply.headers.get('content-type')! });
    response.end(Buffer.from(await reply.arrayBuffer()));
  });
  return { ...provider, url, signatures };
}
