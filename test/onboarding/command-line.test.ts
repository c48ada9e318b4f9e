import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { loadProject } from '../../src/adapters/config/load.js';
import { init, type InitOptions } from '../../src/cli/onboarding/init.js';
import { AGENT, coder } from '../app/coding-agent.js';
import { startChatProvider } from '../support/chat-provider.js';
import { integration } from '../support/programs.js';
import { folderWith } from '../support/sidecar.js';
import { inProcess } from './scene.js';

const KEY = 'key-of-the-test-0123456789';
const TASK = 'What is in notes.txt?';
const provider = await startChatProvider(t, coder());

function projectOf(test: typeof t) {
  const cwd = folderWith(test, { 'work/notes.txt': 'These notes are about birds.' });
  const output = join(cwd, 'siskin.yaml');
  const start = (command: string[], options: Partial<InitOptions>) =>
    inProcess(test, { cwd, env: {} }, () =>
      init(command, {
        upstream: provider.url,
        listen: '127.0.0.1:0',
        output,
        conversations: 2,
        quietSeconds: 1,
        startTimeout: 1,
        ...options,
      }),
    );
  return { work: join(cwd, 'work'), output, start };
}

t.test('a command that prints events gets the rule that reads them, and keeps its key out of the file', async (t) => {
  const { work, output, start } = projectOf(t);
  const command = [...AGENT, '--format', 'json', '{input}'];
  await start(command, { task: [TASK], cwd: work, env: [`AGENT_KEY=${KEY}`, 'MODE=plain'], doctor: false });
  t.notMatch(readFileSync(output, 'utf8'), KEY);
  const { config } = await loadProject({ file: output, env: { APP_AGENT_KEY: KEY } });
  t.has(config.app, {
    command,
    cwd: 'work',
    fresh_copy: true,
    env: { AGENT_KEY: KEY, MODE: 'plain' },
    reply: { stream: 'ndjson', path: '$.part.text' },
    correlate: 'auto',
  });
  t.match(config.tasks, Object.assign([{ expect: /tool_called\(read\).*birds/ }], { length: 1 }), 'a title is no task');
  t.has(config.tools, { read: { mode: 'mock' }, bash: { mode: 'mock' } });
});

t.test('from a command to a file that doctor accepts', integration(), async (t) => {
  const { work, start } = projectOf(t);
  const { stdout } = await start([...AGENT, '{input}'], { task: [TASK], cwd: work });
  t.match(stdout, /correlated by base_url.*Reply: The notes are about birds.*Every task got through/s);
});

t.test('a command that cannot be watched is named, and no file is written', async (t) => {
  const { work, output, start } = projectOf(t);
  const task = [TASK];
  const refusals: [string[], Partial<InitOptions>, RegExp][] = [
    [[...AGENT, '{input}'], {}, /give --task/],
    [[], { task }, /give it after --/],
    [AGENT, { task, cwd: join(work, 'gone') }, /no folder/],
    [AGENT, { task, env: ['MODE'] }, /NAME=value/],
    [AGENT, { task, app: 'http://127.0.0.1:1' }, /for a server/],
    [['{input}'], { task }, /is the program/],
    [['no-such-agent', '{input}'], { task }, /no such program/],
    [['cat'], { task }, /no model request reached Siskin.*--env/],
  ];
  for (const [command, options, message] of refusals) await t.rejects(start(command, options), message);
  t.notOk(existsSync(output));
});
