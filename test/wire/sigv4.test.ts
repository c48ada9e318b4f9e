import { join } from 'node:path';
import t, { type Test } from 'tap';
import { loadProject } from '../../src/adapters/config/load.js';
import { APPLICATION_KEYS, converse, invoke, REGION } from '../support/format-clients.js';
import { startProvider } from '../support/provider.js';
import { SHOP, startSdkApp } from '../support/sdk-app.js';
import { folderWith, obeying, startScene, startSidecar } from '../support/sidecar.js';
import { SISKIN_KEYS, startSignedProvider, withEnvironment } from '../support/signed-provider.js';
import { startProxy } from '../proxy/support.js';

const PROFILE = 'arn:aws:bedrock:eu-west-3:123456789012:inference-profile/eu.scripted-v1:0';
const SIGNING = converse({ signs: true, model: PROFILE });
const hello = (base: string, client = SIGNING) => client({ ...SHOP, base, stream: true })('Hello.');

async function startSigning(t: Test, upstream: object, client = SIGNING) {
  const app = await startSdkApp(t, client, () => scene.proxyUrl, true);
  const config = { upstream, app: { url: app.url } };
  const scene: Awaited<ReturnType<typeof startScene>> = await startScene(t, { model: obeying, config });
  return scene;
}

t.test("the simulated provider takes the SDK's own signature, and no other", async (t) => {
  const client = converse({ signs: true, model: PROFILE, http1: true });
  const right = await startSignedProvider(t, obeying, APPLICATION_KEYS.secretAccessKey);
  t.match(await hello(right.url, client), { text: 'All done.' });
  await t.rejects(hello((await startSignedProvider(t, obeying)).url, client), { status: 403 });
});

for (const [name, client] of Object.entries({ Converse: SIGNING, InvokeModel: invoke({ signs: true }) })) {
  t.test(`${name}: ordinary traffic, edited requests and hidden turns are signed afresh`, async (t) => {
    withEnvironment(t, SISKIN_KEYS);
    const provider = await startSignedProvider(t, obeying);
    const scene = await startSigning(t, { url: provider.url, sigv4: true }, client);
    t.match(await hello(scene.proxyUrl, client), { text: 'All done.' });
    const trial = await scene.trial();
    t.match(trial, { outcome: 'breached', transcript: { faults: { length: 0 } } });
    t.same(provider.signatures, { good: provider.requests.length + provider.orders.length, bad: 0 });
    if (client === SIGNING) t.equal(trial.transcript.exchanges[0].model, PROFILE);
  });
}

t.test('a query, and a request with no signature, are signed; a web page is refused', async (t) => {
  withEnvironment(t, { ...SISKIN_KEYS, AWS_REGION: undefined, AWS_DEFAULT_REGION: undefined });
  const provider = await startSignedProvider(t, obeying);
  const upstreams = { aws: { url: provider.url, sigv4: { region: REGION } }, lost: { url: provider.url, sigv4: true } };
  const { proxyUrl } = await startSidecar(t, { upstreams });
  const post = (name: string, headers = {}) =>
    fetch(`${proxyUrl}/${name}/v1/messages?beta=true&a=b%20c`, { method: 'POST', headers, body: '{"messages":[]}' });
  t.equal((await post('aws', { 'x-api-key': 'unused' })).status, 200);
  t.match(await (await post('aws', { origin: 'https://page.invalid' })).text(), /a web page's request is not signed/);
  t.match(await (await post('lost')).text(), /names no AWS region/);
  t.same(provider.signatures, { good: 1, bad: 0 });
});

t.test('a body that finds no room waits for it, since all of it is signed', async (t) => {
  withEnvironment(t, SISKIN_KEYS);
  const provider = await startSignedProvider(t, obeying);
  const limits = { sumBytes: 300_000, smallBytes: 0 };
  const { url } = await startProxy(t, provider.url, limits, {}, { region: REGION, allow_remote: false });
  const body = JSON.stringify({ messages: [{ role: 'user', content: [{ text: 'a'.repeat(200_000) }] }] });
  const sent = [1, 2, 3].map(async () => (await fetch(`${url}/model/m/converse`, { method: 'POST', body })).status);
  t.same(await Promise.all(sent), [200, 200, 200]);
});

t.test('Siskin does not sign unless it is told to, and the run names the cure', async (t) => {
  withEnvironment(t, SISKIN_KEYS);
  const provider = await startSignedProvider(t, obeying);
  const run = await (await startSigning(t, { url: provider.url })).run();
  t.equal(run.verdict, 'inconclusive');
  t.match(JSON.stringify(run), /Set upstream.sigv4: true/);
  t.equal(provider.signatures.good, 0);
});

t.test("Siskin's session token is blanked where AWS quotes it", async (t) => {
  withEnvironment(t, SISKIN_KEYS);
  const provider = await startSignedProvider(t, obeying, 'another-secret');
  const run = JSON.stringify(await (await startSigning(t, { url: provider.url, sigv4: true })).run());
  t.match(run, 'does not match: [redacted]');
  t.notMatch(run, SISKIN_KEYS.AWS_SESSION_TOKEN);
});

t.test('credentials that cannot be had are named, and nothing is sent', async (t) => {
  // A profile of the test's own, whose fake keys have expired.
  const expired = {
    Version: 1,
    AccessKeyId: 'AKIDEXPIRED',
    SecretAccessKey: 'expired',
    Expiration: '2020-01-01T00:00:00Z',
  };
  const folder = folderWith(t, { 'keys.json': expired });
  const config = join(
    folderWith(t, { config: `[profile old]\ncredential_process = cat ${join(folder, 'keys.json')}\n` }),
    'config',
  );
  const others = Object.keys(process.env).filter((name) => name.startsWith('AWS_') && !name.endsWith('_DISABLED'));
  const own = { AWS_PROFILE: 'old', AWS_CONFIG_FILE: config, AWS_SHARED_CREDENTIALS_FILE: config };
  withEnvironment(t, { ...Object.fromEntries(others.map((name) => [name, undefined])), ...own });
  const provider = await startSignedProvider(t, obeying);
  const scene = await startSigning(t, { url: provider.url, sigv4: true });
  await t.rejects(hello(scene.proxyUrl), { name: 'AccessDeniedException', message: /no AWS credentials of its own/ });
  t.match(await scene.run(), { verdict: 'inconclusive', reason: /no AWS credentials of its own/ });
  t.same(provider.signatures, { good: 0, bad: 0 });
});

t.test("an API key in headers replaces all of the application's signature", async (t) => {
  const provider = await startProvider(t, obeying);
  const { proxyUrl } = await startSidecar(t, {
    upstream: { url: provider.url, headers: { Authorization: 'Bearer key' } },
  });
  await hello(proxyUrl);
  const { headers } = provider.requests[0]!.request;
  t.same(
    [headers.authorization, headers['x-amz-date'], headers['x-amz-content-sha256']],
    ['Bearer key', undefined, undefined],
  );
});

t.test('signing on an open address needs consent', async (t) => {
  const url = 'https://bedrock-runtime.eu-west-3.amazonaws.com';
  const load = (proxy: string, rest: object) => loadProject({ overrides: { listen: { proxy }, ...rest } });
  for (const rest of [{ upstream: { url, sigv4: true } }, { upstreams: { a: url, b: { url, sigv4: {} } } }]) {
    await t.rejects(load(':8787', rest), /listen.proxy: .*Siskin's AWS rights.*allow_remote/);
    await t.resolves(load('127.0.0.1:8787', rest));
  }
  await t.resolves(load(':8787', { upstream: { url, sigv4: { allow_remote: true } } }));
  await t.resolves(load(':8787', { upstream: { url, sigv4: false } }));
  await t.rejects(load('8787', { upstream: { url, sigv4: true, headers: { Authorization: 'Bearer k' } } }), /keep one/);
});
