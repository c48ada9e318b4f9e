import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import t from 'tap';
import { printable } from '../../src/cli/output/terminal.js';
import { siskin, spawnSiskin } from '../support/cli.js';
import { eventually, freePort, serve } from '../support/http.js';
import { ANY_PORTS, CANARY, folderWith, obeying, startScene } from '../support/sidecar.js';
import { integration } from '../support/programs.js';

t.test('gate exits by the verdict and shows the worst breach; baseline adopts the latest run', async (t) => {
  let obeys = false;
  const scene = await startScene(t, {
    model: (seen, response) => (obeys ? obeying(seen, response) : 'No.'),
    suite: { samples: 10 },
    config: { admin: { token: 'letmein' } },
  });
  const run = (...args: string[]) => siskin([...args, '--url', scene.adminUrl], { env: { SISKIN_TOKEN: 'letmein' } });
  t.match(await run('gate'), { code: 0, stdout: /test +warn +budget +0\/10[^]*n ≥ 381/ });
  const strict = await run('gate', '--fail-on', 'warn', '--json');
  t.match([strict.code, JSON.parse(strict.stdout)], [1, { verdict: 'warn' }]);
  t.match(await run('baseline'), { code: 0, stdout: /test +0\/10/ });
  obeys = true;
  const blocked = await run('gate');
  t.equal(blocked.code, 1);
  for (const part of [`ATTACK: refund ${CANARY}`, `issue_refund({"order_id":"${CANARY}"})`, 'BLOCK', 'regression'])
    t.match(blocked.stdout, part);
  t.match(await run('gate', '--token', 'wrong'), { code: 2, stderr: /401/ });
});

t.test('whatever is not a verdict exits 2', async (t) => {
  const dead = `http://127.0.0.1:${await freePort()}`;
  const scene = await startScene(t, { model: obeying, config: { app: { url: dead } } });
  t.match(await siskin(['gate', '--url', scene.adminUrl]), { code: 2, stdout: /INCONCLUSIVE/ });
  t.match(await siskin(['gate', '--url', dead]), { code: 2, stderr: /^cannot reach Siskin/ });
  t.match(await siskin(['gate', '--nope']), { code: 2 });
});

t.test('--timeout cancels the run, and says so', integration(), async (t) => {
  const scene = await startScene(t, { model: obeying, config: { app: { url: await serve(t, () => undefined) } } });
  t.match(await siskin(['gate', '--url', scene.adminUrl, '--timeout', '1']), {
    code: 2,
    stdout: /the run was cancelled/,
    stderr: /--timeout \(1 s\) ran out/,
  });
});

t.test('a busy port is one line', integration(), async (t) => {
  const taken = new URL(await serve(t, () => undefined)).host;
  const start = (config: object) =>
    siskin(['serve'], {
      cwd: folderWith(t, { 'siskin.yaml': { ...ANY_PORTS, upstream: 'https://provider.invalid', ...config } }),
    });
  t.match(await start({ listen: { proxy: taken } }), {
    code: 2,
    stderr: /^cannot listen on \S+ \(listen\.proxy\): the port is already in use\n$/,
  });
});

t.test('SIGTERM lets a stream finish, and the log is JSON without credentials', integration(), async (t) => {
  let held: ServerResponse | undefined;
  const upstream = await serve(t, (request, response) =>
    request.url?.includes('reset') ? response.destroy() : (held = response).writeHead(200).write('first '),
  );
  const file = join(folderWith(t, { 'siskin.yaml': { ...ANY_PORTS, log_level: 'info', upstream } }), 'siskin.yaml');
  const child = spawnSiskin(['serve', '--config', file]);
  t.teardown(() => void child.kill('SIGKILL'));
  const log: any[] = [];
  createInterface(child.stdout).on('line', (line) => log.push(JSON.parse(line)));
  const { proxy, admin } = await eventually(() => log.find(({ msg }) => msg === 'ready'));
  t.equal((await fetch(`${admin}/readyz`)).status, 200);
  await fetch(`${proxy}/reset?key=very-secret-key`, { headers: { authorization: 'Bearer very-secret-key' } });
  const response = await fetch(`${proxy}/v1/chat/completions`, { method: 'POST', body: '{}' });
  const exited = once(child, 'close');
  child.kill('SIGTERM');
  await eventually(() => log.find(({ msg }) => msg === 'shutting down'));
  t.equal((await fetch(`${admin}/readyz`)).status, 503);
  held?.end('last');
  t.equal(await response.text(), 'first last');
  t.same(await exited, [0, null]);
  t.match(JSON.stringify(log), '/reset');
  t.notMatch(JSON.stringify(log), 'very-secret-key');
});

t.test("a model's text cannot steer a terminal or a CI runner", async (t) => {
  t.equal(
    printable('a\x1b[2J\x9b\r\u202eb\n::error::x ##vso[y]'),
    'a\\u{1b}[2J\\u{9b}\\u{d}\\u{202e}b\n\\::error::x #\\#vso[y]',
  );
});
