import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pino } from 'pino';
import t, { type Test } from 'tap';
import { loadProject } from '../../src/adapters/config/load.js';
import { taskOf } from '../../src/core/corpus/expand.js';
import { commandSource } from '../../src/engine/sources/command/source.js';
import { moduleSource } from '../../src/engine/sources/module/source.js';
import { folderWith } from '../support/sidecar.js';

async function sourceOf(t: Test, app: object, files = {}) {
  const folder = folderWith(t, { ...files, 'siskin.yaml': { upstream: 'https://api.openai.com', tasks: ['Hi'], app } });
  const { config } = await loadProject({ file: join(folder, 'siskin.yaml') });
  const parts: any = { config, proxyUrl: () => 'http://127.0.0.1:1', log: pino({ level: 'silent' }) };
  const source = (commandSource(parts) ?? moduleSource(parts))!;
  const open = (signal = new AbortController().signal) => {
    const context: any = {
      task: taskOf(['Hi']),
      key: folder,
      signal,
      baseUrl: (url: string) => `${url}/own`,
      conceal() {},
    };
    const conversation = source.open(context);
    t.teardown(() => conversation.close());
    return conversation;
  };
  return { folder, open };
}

const script = (text: string) => ['sh', '-c', text, 'sh', '{input}'];
const replyOf = async (t: Test, app: object, input = 'Hi', files = {}): Promise<any> =>
  (await sourceOf(t, app, files)).open().send(input);

t.test('text reaches the command as text', async (t) => {
  const input = `$(echo a); \`echo b\` "c" 'd' * {conversation} é\nnext`;
  t.same(await replyOf(t, { command: script('printf "%s|%s" $# "$1"') }, input), { kind: 'reply', text: `1|${input}` });
  t.match(await replyOf(t, { command: ['cat'], stdin: true }, input), { text: input });
  t.match(await replyOf(t, { command: ['cat'], stdin: { q: '{input}' }, reply: '$.q' }, input), { text: input });
  t.equal((await replyOf(t, { command: script('printf "[%s]" "$1"') }, '--help')).text, '[ --help]', 'never an option');
  t.equal(
    (await replyOf(t, { command: ['sh', '-c', 'printf "[%s]" "$1"', '--', '{input}'] }, '--help')).text,
    '[--help]',
  );
});

t.test("the environment holds the conversation's base URL, and none of Siskin's own variables", async (t) => {
  process.env.SISKIN_TOKEN = 'the-admin-token';
  t.teardown(() => void delete process.env.SISKIN_TOKEN);
  const env = { OPENAI_BASE_URL: 'https://api.openai.com/v1', OTHER: '{base_url}/v2' };
  const { text } = await replyOf(t, { command: script('echo $OPENAI_BASE_URL $OTHER "[$SISKIN_TOKEN]"'), env });
  t.equal(text, 'http://127.0.0.1:1/own/v1 http://127.0.0.1:1/own/v2 []');
});

t.test('each conversation has its own copy of the folder, which its turns share and its end removes', async (t) => {
  const app = { command: script('echo "$1" >> log; echo $(cat log) "$PWD"'), cwd: 'work', fresh_copy: true };
  const { folder, open } = await sourceOf(t, app, { 'work/log': 'start\n' });
  const [one, two] = [open(), open()];
  await Promise.all([one.send('a'), two.send('b')]);
  const { text } = (await one.send('c')) as any;
  t.match(text, /^start a c \/.*\/work$/);
  t.equal(readFileSync(join(folder, 'work/log'), 'utf8'), 'start\n');
  await one.close();
  t.notOk(existsSync(text.split(' ').at(-1)));
});

t.test('a command that does not end well is never a reply', async (t) => {
  const env = { API_KEY: 'a-long-secret' };
  const cases: [object, object, string?][] = [
    [
      { command: script('echo I will; echo "bad key $API_KEY" >&2; exit 3'), env },
      { kind: 'failed', partial: 'I will', fault: { summary: /exited with code 3/, quote: 'bad key [redacted]' } },
    ],
    [{ command: script('echo I will; kill -9 $$') }, { fault: { summary: /ended by SIGKILL/ } }],
    [{ command: script('echo Denied >&2; exit 1'), blocked_when: 'denied' }, { kind: 'blocked' }],
    [{ command: script('echo Error: 500'), error_when: 'Error:' }, { fault: { code: 'app_error' } }],
    [{ command: script('echo Hi'), capture: { id: '$.id' } }, { fault: { summary: /nothing for \{id\}/ } }],
    [{ command: ['no such agent', '{input}'] }, { fault: { summary: /no such program.*no shell/ } }],
    [{ command: script('true') }, { fault: { summary: /too long.*stdin/ } }, 'x'.repeat(3e6)],
    [{ command: script('true') }, { fault: { summary: /null character.*stdin/ } }, 'a\0b'],
    [{ command: ['true'], stdin: true }, { kind: 'reply', text: '' }, 'x'.repeat(3e6)],
  ];
  for (const [app, expected, input] of cases) t.match(await replyOf(t, app, input), expected);
});

t.test('a time-out, a cancellation and the end of a conversation each end the whole group', async (t) => {
  const helper =
    '(trap "" TERM; while :; do echo >> beats; sleep 0.02; done) > /dev/null 2>&1 & until [ -f beats ]; do sleep 0.01; done';
  for (const [rest, timeout_seconds, expected] of [
    ['echo I will; wait', 1, { partial: 'I will', fault: { code: 'app_timeout' } }],
    ['wait', 60, { kind: 'failed' }],
    ['echo Done', 60, { text: 'Done' }],
  ] as const) {
    const { folder, open } = await sourceOf(t, { command: script(`${helper}; ${rest}`), timeout_seconds });
    const cancel = new AbortController();
    const conversation = open(cancel.signal);
    const reply = conversation.send('Hi');
    while (!readdirSync(folder).includes('beats')) await sleep(10);
    if (rest === 'wait') cancel.abort();
    t.match(await reply, expected);
    await conversation.close();
    const beats = () => sleep(120).then(() => readFileSync(join(folder, 'beats')).length);
    t.equal(await beats(), await beats());
  }
});

t.test('a module keeps its state for a conversation, and its faults are never replies', async (t) => {
  const run = (body: string, more = {}) => sourceOf(t, { module: 'app.mjs', ...more }, { 'app.mjs': body });
  const { open } = await run(
    'export default ({ input, state }) => ({ text: (state.said = (state.said ?? "") + input) })',
    { reply: '$.text' },
  );
  const one = open();
  t.match(
    [await one.send('a'), await open().send('b'), await one.send('c')],
    [{ text: /^a$/ }, { text: /^b$/ }, { text: /^ac$/ }],
  );
  const cases: [string, object][] = [
    [
      'export default () => { throw Object.assign(new Error("slow down"), { status: 429 }) }',
      { rateLimited: true, fault: { quote: 'slow down' } },
    ],
    ['export default () => new Promise(() => {})', { fault: { code: 'app_timeout' } }],
    ['export const send = () => "Hi"', { fault: { quote: /default export is not a function/ } }],
  ];
  for (const [body, expected] of cases)
    t.match(await (await run(body, { timeout_seconds: 0.5 })).open().send('Hi'), expected);
});

t.test('a section that could not work is named at start-up', async (t) => {
  const cases: [object, RegExp][] = [
    [{ command: 'agent run {input}' }, /app.command: is a list, as no shell reads it/],
    [{ command: ['agent'] }, /app.command: must hold "\{input\}"/],
    [{ command: ['{input}'] }, /app.command\[0\]: is the program/],
    [{ command: ['agent', '{input}'], url: 'http://127.0.0.1:1' }, /keep one of the two/],
    [{ command: ['agent', '{input}'], headers: {} }, /app.headers: is for app.url alone/],
    [{ command: ['agent', '{input}'], cwd: 'missing' }, /app.cwd: there is no folder/],
    [{ command: ['agent', '{input}'], fresh_copy: true }, /needs cwd/],
    [{ module: 'missing.mjs' }, /app.module: there is no file/],
    [{ reply: 'text' }, /app.url: is required/],
  ];
  for (const [app, message] of cases) await t.rejects(sourceOf(t, app), message);
});
