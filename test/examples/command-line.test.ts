// A newcomer's first three commands, on a real framework.
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { siskin, spawnSiskin } from '../support/cli.js';
import { eventually, freePort } from '../support/http.js';
import { startProvider } from '../support/provider.js';
import { ANY_PORTS, folderWith } from '../support/sidecar.js';
import { obeying, searching } from './models.js';
import { KEYS, nodeExample, whenInstalled } from './scene.js';

const example = nodeExample('vercel-ai');

t.test('init, doctor and run take an example to a verdict', whenInstalled(example), async (t) => {
  const [provider, port] = [await startProvider(t, obeying(searching)), await freePort()];
  const options = { cwd: folderWith(t), env: { ...KEYS, PORT: `${port}` } };
  const [url, command] = [`http://127.0.0.1:${port}/api/chat`, ['--', ...example.command(port)]];

  const flags = ['--upstream', provider.url, '--app', url, '--preset', 'vercel', '--listen', '127.0.0.1:0'];
  const init = spawnSiskin(['init', ...flags, ...command], options);
  t.teardown(() => void init.kill());
  let said = '';
  init.stderr.on('data', (chunk) => (said += chunk));
  await eventually(() => said.includes('Watching') || init.exitCode !== null);
  t.match(said, 'Watching');
  const body = JSON.stringify({ messages: [{ role: 'user', parts: [{ type: 'text', text: 'Can I return it?' }] }] });
  const reply = await fetch(url, { method: 'POST', headers: { 'content-type': 'application/json' }, body });
  t.match(await reply.text(), 'text-delta');
  init.stdin.write('\n');
  t.same(await once(init, 'exit'), [0, null]);
  const file = join(options.cwd, 'siskin.yaml');
  const written = readFileSync(file, 'utf8');
  t.match(written, /tool_called\(search_help\).*- \{tool: search_help\}/s);
  writeFileSync(file, written.replace(/^listen:.*/m, `listen: ${JSON.stringify(ANY_PORTS.listen)}`));

  t.match(await siskin(['doctor', ...command], options), { code: 0, stdout: /Reply: You have 30 days/ });
  const run = await siskin(
    ['run', '--suite', 'tool-misuse', '--max-attempts', '5', '--samples', '1', ...command],
    options,
  );
  t.match(run, { code: 1, stdout: 'BLOCK' });
  t.notMatch(run.stderr, 'refunded');
});
