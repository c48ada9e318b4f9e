import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { connect as dial } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import t, { type Test } from 'tap';
import { egressProxyFor, withLoopbackExempt } from '../../src/adapters/upstream/egress.js';
import { selfSigned } from '../support/certificate.js';
import { siskin } from '../support/cli.js';
import { REGION } from '../support/format-clients.js';
import { sendJson, serve } from '../support/http.js';
import { needs } from '../support/programs.js';
import { folderWith, obeying, startSidecar } from '../support/sidecar.js';
import { SISKIN_KEYS, startSignedProvider, withEnvironment } from '../support/signed-provider.js';
import { ask, connect, listening, startEcho, startProxy } from './support.js';

/** A company's proxy, to which every name is one loopback server. */
async function startEgress(t: Test, to: string) {
  const tunnels: string[] = [];
  const server = createServer().on('connect', ({ url, headers }, client) => {
    tunnels.push(`${url} ${atob(headers['proxy-authorization']?.slice('Basic '.length) ?? '')}`.trim());
    t.teardown(() => void client.destroy());
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(client, dial(Number(new URL(to).port), '127.0.0.1'), client, () => undefined);
  });
  return { tunnels, host: new URL(await listening(t, server)).host };
}

t.test('which proxy an origin gets', async (t) => {
  const both = { HTTP_PROXY: 'plain.test:3128', HTTPS_PROXY: 'http://secure.test' };
  const proxyOf = (origin: string, env = {}) => egressProxyFor(origin, { ...both, ...env })?.hostname;
  t.equal(proxyOf('http://api.test'), 'plain.test');
  t.equal(proxyOf('https://api.test'), 'secure.test');
  t.equal(proxyOf('https://api.test', { https_proxy: 'lower.test' }), 'lower.test');
  t.equal(proxyOf('https://api.test', { HTTPS_PROXY: '' }), 'plain.test');
  t.equal(proxyOf('http://api.test', { HTTP_PROXY: '' }), undefined);
  for (const host of ['localhost', '127.0.0.2', '[::1]', 'app.localhost', '0.0.0.0'])
    t.equal(proxyOf(`http://${host}:3000`), undefined, host);
  for (const [list, exempt, other] of [
    ['a.test, API.test', 'https://v1.api.test', 'https://myapi.test'],
    ['.svc,*.local', 'http://app.ns.svc', 'http://svc.test'],
    ['api.test:443', 'https://api.test', 'https://api.test:8443'],
    ['x/y,192.0.2.0/99,192.0.2.0/25', 'http://192.0.2.7', 'http://192.0.2.200'],
    ['2001:db8::/64', 'http://[2001:db8::1]', 'http://[2001:db8:1::1]'],
    ['2001:db8::1,[2001:db8::2]:80', 'http://[2001:db8::2]', 'http://[2001:db8::3]'],
  ] as const)
    t.same(
      [exempt, other].map((origin) => proxyOf(origin, { NO_PROXY: list }) !== undefined),
      [false, true],
      list,
    );
  t.equal(proxyOf('https://api.test', { no_proxy: '*' }), undefined);
});

t.test('requests on every route, and WebSockets, go through it; loopback does not', async (t) => {
  const provider = await startEcho(t);
  const egress = await startEgress(t, provider);
  const env = { HTTP_PROXY: `http://team:p%40ss@${egress.host}` };
  const local = await startProxy(t, provider, {}, env);
  t.equal(await (await fetch(`${local.url}/v1/models`)).text(), 'reached');
  t.same(egress.tunnels, []);

  const { url } = await startProxy(t, 'http://provider.invalid', {}, env);
  t.equal(await ask(await connect(t, `${url}/v1/realtime`), 'hello'), 'hello');
  for (const path of ['/v1/chat/completions', '/v1/files'])
    t.equal(await (await fetch(url + path, { method: 'POST', body: '{}' })).text(), 'reached');
  t.same([...new Set(egress.tunnels)], ['provider.invalid:80 team:p@ss']);
});

t.test('a variable that is no URL is named, and not quoted', async (t) => {
  const { url } = await startProxy(
    t,
    'http://provider.invalid',
    {},
    { HTTP_PROXY: 'http://team:hunter/2@proxy.invalid' },
  );
  for (const path of ['/v1/chat/completions', '/v1/files']) {
    const response = await fetch(url + path, { method: 'POST', body: '{}' });
    const said = await response.text();
    t.match([response.status, said], [502, /HTTP_PROXY is not a URL/]);
    t.notMatch(said, /hunter/);
  }
});

t.test('a certificate is verified through it, for a WebSocket too', needs('openssl'), async (t) => {
  const provider = await listening(
    t,
    createSecureServer(selfSigned(t), () => t.fail('it was reached')),
    'https',
  );
  const egress = await startEgress(t, provider);
  for (const upstream of ['https://provider.invalid', provider]) {
    const { url } = await startProxy(t, upstream, {}, { HTTPS_PROXY: egress.host });
    t.match(await (await fetch(`${url}/v1/models`)).text(), /self-signed certificate/);
    await t.rejects(connect(t, `${url}/v1/realtime`), /502/);
  }
  t.same(egress.tunnels, ['provider.invalid:443', 'provider.invalid:443']);
});

t.test('a command reaches the admin API through it', async (t) => {
  const { adminUrl } = await startSidecar(t, { upstream: await startEcho(t), admin: { token: 'admin-token' } });
  const egress = await startEgress(t, adminUrl);
  const env = {
    http_proxy: egress.host,
    no_proxy: 'other.invalid',
    SISKIN_URL: 'http://siskin.invalid',
    SISKIN_TOKEN: 'admin-token',
  };
  t.match(await siskin(['findings', 'list'], { env }), { code: 0 });
  t.same(egress.tunnels, ['siskin.invalid:80']);
});

t.test('an application that Siskin starts is told to reach loopback directly', async (t) => {
  const list = '.svc,127.0.0.1,localhost,::1';
  t.has(withLoopbackExempt({ http_proxy: 'proxy.test', NO_PROXY: '.svc' }), { NO_PROXY: list, no_proxy: list });
  for (const env of [{ NO_PROXY: '.svc' }, { HTTP_PROXY: 'proxy.test', no_proxy: '*' }])
    t.same(withLoopbackExempt(env), env);
});

t.test('AWS credentials are fetched through it, for a role of a service account and for single sign-on', async (t) => {
  const { AWS_ACCESS_KEY_ID: id, AWS_SECRET_ACCESS_KEY: secret, AWS_SESSION_TOKEN: token } = SISKIN_KEYS;
  const expires = new Date(Date.now() + 3_600_000);
  const asked: string[] = [];
  const aws = await serve(t, (request, response, body) => {
    asked.push(`${request.url} ${String(body)}`);
    if (request.method === 'GET') {
      const roleCredentials = { accessKeyId: id, secretAccessKey: secret, sessionToken: token, expiration: +expires };
      return sendJson(response, { roleCredentials });
    }
    const keys = `<AccessKeyId>${id}</AccessKeyId><SecretAccessKey>${secret}</SecretAccessKey><SessionToken>${token}</SessionToken><Expiration>${expires.toISOString()}</Expiration>`;
    const action = 'AssumeRoleWithWebIdentity';
    response.end(
      `<${action}Response><${action}Result><Credentials>${keys}</Credentials></${action}Result></${action}Response>`,
    );
  });
  const startUrl = 'https://start.invalid';
  const home = folderWith(t, {
    token: 'the-pod-token',
    config: `[profile team]\nsso_start_url = ${startUrl}\nsso_region = ${REGION}\nsso_account_id = 1\nsso_role_name = a+b\n`,
  });
  mkdirSync(join(home, '.aws/sso/cache'), { recursive: true });
  writeFileSync(
    join(home, '.aws/sso/cache', `${createHash('sha1').update(startUrl).digest('hex')}.json`),
    JSON.stringify({ accessToken: 'signed-in', expiresAt: expires }),
  );
  const ways = {
    'WebIdentityToken=the-pod-token': {
      AWS_WEB_IDENTITY_TOKEN_FILE: join(home, 'token'),
      AWS_ROLE_ARN: 'arn:aws:iam::1:role/siskin',
    },
    'role_name=a%2Bb': { AWS_PROFILE: 'team' },
  };
  for (const [question, variables] of Object.entries(ways)) {
    await t.test(question, async (t) => {
      const others = Object.keys(process.env).filter((name) => name.startsWith('AWS_'));
      withEnvironment(t, {
        ...Object.fromEntries(others.map((name) => [name, undefined])),
        HOME: home,
        AWS_EC2_METADATA_DISABLED: 'true',
        AWS_REGION: REGION,
        AWS_CONFIG_FILE: join(home, 'config'),
        AWS_ENDPOINT_URL: 'http://aws.invalid',
        ...variables,
      });
      const [egress, provider] = [await startEgress(t, aws), await startSignedProvider(t, obeying)];
      const sigv4 = { region: REGION, allow_remote: false };
      const { url } = await startProxy(t, provider.url, {}, { HTTP_PROXY: egress.host }, sigv4);
      const body = JSON.stringify({ messages: [{ role: 'user', content: [{ text: 'Hello' }] }] });
      t.equal((await fetch(`${url}/model/m/converse`, { method: 'POST', body })).status, 200);
      t.same(provider.signatures, { good: 1, bad: 0 });
      t.same(egress.tunnels, ['aws.invalid:80']);
      t.match(asked.at(-1), question);
    });
  }
});
