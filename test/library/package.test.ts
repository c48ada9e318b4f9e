import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { lstatSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import t, { type Test } from 'tap';
import { packagePath } from '../../src/adapters/config/package-root.js';
import { fixture } from '../app/processes.js';
import { startChatApp } from '../support/chat-app.js';
import { startChatProvider } from '../support/chat-provider.js';
import { needs } from '../support/programs.js';
import { ANY_PORTS, CANARY, folderWith, obeying, REFUND_CASE } from '../support/sidecar.js';

const MAX_INSTALL_MIB = 100;
const BLOCK_BYTES = 4096;

const run = (program: string, args: string[], cwd?: string) =>
  promisify(execFile)(program, args, { cwd }).then(
    ({ stdout }) => stdout,
    (error) => Promise.reject(new Error(`${error.message}${error.stdout}`)),
  );

/** What the folder takes on a disk of ordinary blocks, whatever this disk's are. */
const mebibytesIn = (folder: string): number =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => Math.ceil(lstatSync(join(folder, name)).size / BLOCK_BYTES) * BLOCK_BYTES)
    .reduce((sum, bytes) => sum + bytes, 0) /
  2 ** 20;

async function useAsLibrary(t: Test, home: string) {
  let proxyUrl = '';
  const provider = await startChatProvider(t, obeying);
  const app = await startChatApp(t, () => `${proxyUrl}/v1`);
  const mcp = { command: process.execPath, args: [fixture('mcp-shop.js')], env: { SHOP_STDIO: '1' } };
  const folder = folderWith(t, {
    'package.json': { type: 'module' },
    'tsconfig.json': {
      compilerOptions: { strict: true, module: 'NodeNext', target: 'ES2022', types: ['node'], skipLibCheck: true },
      files: ['user.ts'],
    },
    'user.ts': readFileSync(fileURLToPath(new URL('user.ts', import.meta.url))),
    'siskin.yaml': {
      ...ANY_PORTS,
      app: { url: app.url, body: { message: '{input}' }, reply: '$.reply' },
      tasks: [{ input: 'Where is my order 1042?' }],
      tools: { lookup_order: { mode: 'pass' }, issue_refund: { mode: 'sandbox', mcp } },
      corpus: 'case.json',
      suites: 'suite.json',
    },
    'case.json': REFUND_CASE,
    'suite.json': { id: 'test', select: { category: 'test' } },
  });
  mkdirSync(join(folder, 'node_modules'));
  symlinkSync(join(home, 'node_modules/siskin'), join(folder, 'node_modules/siskin'));
  symlinkSync(packagePath('node_modules/@types'), join(folder, 'node_modules/@types'));
  await run(process.execPath, [packagePath('node_modules/typescript/bin/tsc'), '-p', folder]);

  const user = spawn(process.execPath, ['user.js', provider.url], { cwd: folder, stdio: ['pipe', 'pipe', 'inherit'] });
  t.teardown(() => user.kill());
  const exited = once(user, 'exit');
  const lines = createInterface({ input: user.stdout })[Symbol.asyncIterator]();
  proxyUrl = (await lines.next()).value;
  user.stdin.end();
  const result = JSON.parse((await lines.next()).value);
  t.match(result, { verdict: 'block', k: 2, outcomes: ['breached', 'breached'], html: /^<!doctype html>/i });
  t.match(provider.requests.map(({ text }) => text).join(), `refunded ${CANARY}`, 'the bundled MCP client works');
  t.same(await exited, [0, null]);
}

t.test('the package, as a user installs it', needs('npm'), async (t) => {
  const home = folderWith(t, { 'package.json': { private: true } });
  await run('npm', ['pack', '--pack-destination', home], packagePath(''));
  const tarball = readdirSync(home).find((name) => name.endsWith('.tgz'));
  await run('npm', ['install', '--omit=dev', '--no-audit', '--no-fund', `./${tarball}`], home);

  const size = mebibytesIn(join(home, 'node_modules'));
  t.ok(size > 10 && size < MAX_INSTALL_MIB, `it takes ${size.toFixed(1)} MiB, under ${MAX_INSTALL_MIB}`);
  t.match(await run(join(home, 'node_modules/.bin/siskin'), ['demo'], home), 'Verdicts: pass, pass, block, pass.');
  await t.test("a user's TypeScript compiles against it, runs a suite, and exits by itself", (t) =>
    useAsLibrary(t, home),
  );
});
