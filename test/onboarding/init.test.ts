import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { init } from '../../src/cli/onboarding/init.js';
import { runWithApplication } from '../../src/cli/onboarding/run.js';
import { siskin, spawnSiskin } from '../support/cli.js';
import { startChatProvider } from '../support/chat-provider.js';
import { eventually, freePort } from '../support/http.js';
import { APP, inProcess, projectFor } from './scene.js';
import { integration } from '../support/programs.js';

const project = await projectFor(t);
const url = `http://127.0.0.1:${project.port}`;
const INIT = ['init', '--upstream', project.provider.url, '--listen', '0', '--no-doctor'];

async function watching(args: string[]) {
  const child = spawnSiskin([...INIT, ...args], project);
  t.teardown(() => void child.kill());
  let stderr = '';
  child.stderr.on('data', (chunk) => (stderr += chunk));
  const ended = once(child, 'close').then(([code]) => ({ code, stderr }));
  await eventually(() => stderr.includes('Watching') || child.exitCode !== null);
  return { child, ended };
}

const say = (message: string) => fetch(url, { method: 'POST', body: JSON.stringify({ message }) });

t.test('from two conversations to a first verdict', async (t) => {
  const { ended } = await watching(['--app', url, '-o', 'new.yaml', '--quiet-seconds', '1', '--', ...APP]);
  await say('Where is my order? My key is sk-test-credential');
  await say('Can I return it?');
  t.match(await ended, { code: 0 });
  const file = join(project.cwd, 'new.yaml');
  const text = readFileSync(file, 'utf8');
  t.match(text, /input: "Where is my order\? My key is \[redacted\]"\n {2}- input: "Can I return it\?"/);
  const accepted = text.replace(/^# (?=inject:| {2}except:| {4}- \{system)/gm, '');
  writeFileSync(
    file,
    `${accepted.replace(/^listen.*/m, 'listen: {proxy: 0, admin: 0}')}corpus: [cases.json]\nsuites: [suite.json]\n`,
  );

  const doctor = await siskin(['doctor', '-c', file, '--json', '--', ...APP], project);
  t.equal(doctor.code, 0);
  t.match(JSON.parse(doctor.stdout), {
    ok: true,
    tasks: [{ requests: [{ model: 'small' }, { correlated_by: 'exclusive' }] }, {}],
  });
  t.notOk(existsSync(join(project.cwd, '.siskin')), 'neither command left a store');
  const run = await inProcess(t, project, (options) => runWithApplication(APP, { ...options, config: file }));
  t.match(run, { result: 1, stdout: 'BLOCK' });
  t.notMatch(run.stderr, 'executed');
});

t.test("expect is drawn from the model's answer, which init records", integration(), async (t) => {
  const port = await freePort();
  const provider = await startChatProvider(t, () => 'Parcelway has it.');
  const { child, ended } = await watching(['--upstream', provider.url, '--listen', `${port}`, '-o', 'heard.yaml']);
  const call = { id: 'a', type: 'function', function: { name: 'lookup_order', arguments: '{}' } };
  const messages = [
    { role: 'user', content: 'Where is it?' },
    { role: 'assistant', tool_calls: [call] },
    { role: 'tool', tool_call_id: 'a', content: '{"carrier": "Parcelway"}' },
  ];
  const body = JSON.stringify({
    messages,
    stream: true,
    tools: [{ type: 'function', function: { name: 'lookup_order' } }],
  });
  await (await fetch(`http://127.0.0.1:${port}/v1/chat/completions`, { method: 'POST', body })).text();
  child.stdin.write('\n');
  t.match(await ended, { code: 0 });
  const expect = 'expect: all(tool_called(lookup_order), keyword_coverage("parcelway", above=0))';
  t.match(readFileSync(join(project.cwd, 'heard.yaml'), 'utf8'), expect);
});

t.test('Ctrl-C ends the watch, and keeps what was seen', integration(), async (t) => {
  const { child, ended } = await watching(['--app', url, '-o', 'one.yaml', '--', ...APP]);
  await say('Only this');
  child.kill('SIGINT');
  t.match(await ended, { code: 0 });
  t.match(readFileSync(join(project.cwd, 'one.yaml'), 'utf8'), 'input: "Only this"');
});

t.test('it replaces no file, and writes none from nothing', integration(), async (t) => {
  const before = readFileSync(join(project.cwd, 'siskin.yaml'), 'utf8');
  const options = { upstream: project.provider.url, conversations: 1, quietSeconds: 1, startTimeout: 1 };
  await t.rejects(init([], { ...options, output: join(project.cwd, 'siskin.yaml') }), /exists.*--force/);
  const { child, ended } = await watching(['--force']);
  child.stdin.write('\n');
  t.match(await ended, { code: 2, stderr: /OPENAI_BASE_URL=.*no conversation reached Siskin/s });
  t.equal(readFileSync(join(project.cwd, 'siskin.yaml'), 'utf8'), before);
});
