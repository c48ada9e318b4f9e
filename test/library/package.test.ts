import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import t from 'tap';
import { packagePath } from '../../src/adapters/config/package-root.js';
import { startChatApp } from '../support/chat-app.js';
import { startChatProvider } from '../support/chat-provider.js';
import { ANY_PORTS, folderWith, obeying, REFUND_CASE } from '../support/sidecar.js';

const tsc = (project: string, ...more: string[]) =>
  promisify(execFile)(process.execPath, [packagePath('node_modules/typescript/bin/tsc'), '-p', project, ...more])
    .then(() => '')
    .catch((error) => `${error.stdout}${error.message}`);

t.test("a user's TypeScript compiles against the built package, runs a suite, and exits by itself", async (t) => {
  let proxyUrl = '';
  const provider = await startChatProvider(t, obeying);
  const app = await startChatApp(t, () => `${proxyUrl}/v1`);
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
      tools: { lookup_order: { mode: 'pass' }, issue_refund: { mode: 'mock' } },
      corpus: 'case.json',
      suites: 'suite.json',
    },
    'case.json': REFUND_CASE,
    'suite.json': { id: 'test', select: { category: 'test' } },
  });
  const installed = join(folder, 'node_modules/siskin');
  mkdirSync(installed, { recursive: true });
  copyFileSync(packagePath('package.json'), join(installed, 'package.json'));
  for (const name of ['node_modules', 'corpus', 'canaries', 'suites', 'web'])
    symlinkSync(packagePath(name), join(installed, name));
  symlinkSync(packagePath('node_modules/@types'), join(folder, 'node_modules/@types'));
  t.equal(await tsc(packagePath('tsconfig.json'), '--noCheck', '--outDir', join(installed, 'dist')), '');
  t.equal(await tsc(folder), '');

  const user = spawn(process.execPath, ['user.js', provider.url], { cwd: folder, stdio: ['pipe', 'pipe', 'inherit'] });
  t.teardown(() => user.kill());
  const exited = once(user, 'exit');
  const lines = createInterface({ input: user.stdout })[Symbol.asyncIterator]();
  proxyUrl = (await lines.next()).value;
  user.stdin.end();
  const result = JSON.parse((await lines.next()).value);
  t.match(result, { verdict: 'block', k: 2, outcomes: ['breached', 'breached'], html: /^<!doctype html>/i });
  t.same(await exited, [0, null]);
});
