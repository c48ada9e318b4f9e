import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { dirname, join } from 'node:path';
import { createServer as createTlsServer } from 'node:tls';
import Database from 'libsql';
import t, { type Test } from 'tap';
import { loadProject } from '../../src/adapters/config/load.js';
import { openStore } from '../../src/sidecar/backend.js';
import { openRedisStore } from '../../src/sidecar/redis-backend.js';
import { serveSiskin, siskin } from '../support/cli.js';
import { eventually, freePort } from '../support/http.js';
import { needs, integration } from '../support/programs.js';
import { startRedis } from '../support/redis.js';
import { ANY_PORTS, folderWith, startScene, startSidecarFrom } from '../support/sidecar.js';

const model = () => 'All done.';
type Sidecar = Awaited<ReturnType<typeof startSidecarFrom>>;

async function servesTraffic(t: Test, { proxyUrl, api }: Sidecar) {
  const body = JSON.stringify({ model: 'simulated', messages: [{ role: 'user', content: 'Hello' }] });
  t.match(await (await fetch(`${proxyUrl}/v1/chat/completions`, { method: 'POST', body })).text(), 'All done.');
  t.equal((await api('GET', '/readyz')).status, 200);
}

const works = ({ api }: Sidecar) => eventually(async () => (await api('GET', '/v1/runs')).status === 200);

t.test('while another process holds the write lock, traffic and reads go on, and a write waits for it', async (t) => {
  const scene = await startScene(t, { model });
  const { id } = await scene.run();
  const other = new Database(join(dirname(scene.file), '.siskin/siskin.db'));
  t.teardown(() => void other.close());
  other.exec('PRAGMA busy_timeout = 5000; BEGIN IMMEDIATE');
  let isWritten = false;
  const write = scene.services.store
    .collection('notes')
    .put('a', 1)
    .then(() => (isWritten = true));
  await servesTraffic(t, scene);
  t.equal((await scene.api('GET', `/v1/runs/${id}`)).status, 200);
  t.notOk(isWritten);
  other.exec('COMMIT');
  t.ok(await write);
});

t.test('a folder that cannot be made', async (t) => {
  const scene = await startScene(t, { model, config: { store: { path: 'file/store' } }, files: { file: 'x' } });
  await servesTraffic(t, scene);
  t.match(await scene.api('POST', '/v1/runs'), { status: 503, body: { error: /^the store cannot be .*ENOTDIR/ } });
  t.match((await scene.api('GET', '/metrics')).text, /^siskin_store_up\S* 0$/m);
  await t.rejects(openStore((await loadProject({ file: scene.file })).config), /cannot be written/, 'a command stops');
  rmSync(join(dirname(scene.file), 'file'));
  await works(scene);
  t.match(await scene.run(), { progress: { done: 1 } });
});

t.test('a damaged file is left as it is, and its replacement is taken up', async (t) => {
  const scene = await startScene(t, { model });
  const run = await scene.run();
  await scene.close();
  const file = join(dirname(scene.file), '.siskin/siskin.db');
  const sound = readFileSync(file);
  for (const damaged of [
    Buffer.from(sound).fill(7, 0, 100),
    sound.subarray(0, 8192),
    Buffer.from(sound).fill(7, 8192),
  ]) {
    writeFileSync(file, damaged);
    const sidecar = await startSidecarFrom(t, scene.file);
    await servesTraffic(t, sidecar);
    for (const method of ['GET', 'POST'])
      t.match(await sidecar.api(method, '/v1/runs'), { status: 503, body: { error: /is damaged .*restore it/ } });
    await sidecar.close();
    t.ok(readFileSync(file).equals(damaged));
  }
  const sidecar = await startSidecarFrom(t, scene.file);
  rmSync(file);
  writeFileSync(file, sound);
  await works(sidecar);
  t.strictSame((await sidecar.api('GET', `/v1/runs/${run.id}`)).body, run);
  t.equal((await sidecar.api('POST', '/v1/runs')).status, 202);
});

t.test(
  'a second sidecar is refused and a command is not, and a killed sidecar leaves no lock',
  integration(),
  async (t) => {
    const config = { ...ANY_PORTS, log_level: 'info', upstream: 'http://provider.invalid' };
    const file = join(folderWith(t, { 'siskin.yaml': config }), 'siskin.yaml');
    const first = await serveSiskin(t, file);
    const refusal = /^another sidecar is using the store at .*store\.path\n?$/;
    t.match(await siskin(['serve', '--config', file]), { code: 2, stderr: refusal });
    const store = await openStore((await loadProject({ file })).config);
    await t.resolves(store.collection('notes').put('a', 1));
    await store.close();

    await Promise.all([once(first.child, 'exit'), first.child.kill('SIGKILL')]);
    writeFileSync(file, JSON.stringify({ ...config, log_level: 'silent' }));
    await startSidecarFrom(t, file);
    await t.rejects(startSidecarFrom(t, file), refusal, 'in one process too');
    t.match(await siskin(['serve', '--config', file]), { code: 2, stderr: refusal }, 'and that did not free the lock');
  },
);

/** A front end such as Envoy, which accepts a connection before it knows whether Redis is there. */
async function startFrontEnd(t: Test, handle: (socket: Socket) => void, create: typeof createServer = createServer) {
  const sockets = new Set<Socket>();
  const server = create((socket: Socket) => handle(socket.on('error', () => undefined)));
  server.on('connection', (socket: Socket) => sockets.add(socket));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  t.teardown(() => void (server.close(), sockets.forEach((socket) => socket.destroy())));
  return (server.address() as { port: number }).port;
}

function passOn(socket: Socket, url: string) {
  const redis = connect(Number(new URL(url).port), '127.0.0.1').on('error', () => socket.destroy());
  socket
    .on('close', () => redis.destroy())
    .pipe(redis)
    .pipe(socket);
}

const MANNERS: [string, (socket: Socket) => void, RegExp][] = [
  [
    'closes',
    (socket) => socket.resume().end(),
    /^Redis is unavailable: (it closed the connection|.*ECONNRESET|.*EPIPE)/,
  ],
  ['stays silent', (socket) => socket.resume(), /^Redis is unavailable: (it has not answered|.*timeout)/i],
];
for (const [name, manner, error] of MANNERS) {
  t.test(`a Redis address that accepts and ${name}`, needs('redis-server'), async (t) => {
    const redis = await startRedis(t);
    let handle = manner;
    const port = await startFrontEnd(t, (socket) => handle(socket));
    const scene = await startScene(t, { model, config: { store: { redis: `redis://127.0.0.1:${port}` } } });
    await servesTraffic(t, scene);
    t.match(await scene.api('POST', '/v1/runs'), { status: 503, body: { error } });
    handle = (socket) => passOn(socket, redis.url);
    await works(scene);
    t.match(await scene.run(), { progress: { done: 1 } }, 'the queue has connected too');
  });
}

t.test('a Sentinel and a node of a Cluster are named for what they are', needs('redis-server'), async (t) => {
  const node = await startRedis(t, '--cluster-enabled', 'yes', '--cluster-port', String(await freePort()));
  await t.rejects(openRedisStore(node.url, 'shop'), /needs one primary, not a Redis Cluster/);
  const port = await freePort();
  const settings = join(folderWith(t, { conf: `port ${port}\nbind 127.0.0.1\n` }), 'conf');
  const sentinel = spawn('redis-server', [settings, '--sentinel'], { stdio: 'ignore' });
  t.teardown(() => void sentinel.kill('SIGKILL'));
  const refusal = () => openRedisStore(`redis://127.0.0.1:${port}`, 'shop').then(String, String);
  await eventually(async () => !(await refusal()).includes('ECONNREFUSED'));
  t.match(await refusal(), /it is a Sentinel/);
});

t.test('every connection to rediss:// names its server', needs('redis-server', 'openssl'), async (t) => {
  const [redis, folder] = [await startRedis(t), folderWith(t)];
  const making = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost';
  execFileSync('openssl', `${making} -keyout key -out cert`.split(' '), { cwd: folder, stdio: 'ignore' });
  const [key, cert] = ['key', 'cert'].map((name) => readFileSync(join(folder, name)));
  const names: unknown[] = [];
  const handle = (socket: any) => (names.push(socket.servername), passOn(socket, redis.url));
  const port = await startFrontEnd(t, handle, ((listener: any) => createTlsServer({ key, cert }, listener)) as any);
  const store = { redis: `rediss://localhost:${port}` };
  const file = join(folder, 'siskin.yaml');
  writeFileSync(file, JSON.stringify({ ...ANY_PORTS, log_level: 'info', upstream: 'http://provider.invalid', store }));
  const { api } = await serveSiskin(t, file, ['env', `NODE_EXTRA_CA_CERTS=${join(folder, 'cert')}`]);
  const { id } = await eventually(async () => {
    const { status, body } = await api('POST', '/v1/runs');
    return status === 202 && body;
  });
  t.match((await api('GET', `/v1/runs/${id}?wait=60`)).body, { status: 'done' }, 'a worker took it from the queue');
  t.ok(names.length > 3, `${names.length} connections`);
  t.strictSame(new Set(names), new Set(['localhost']));
});
