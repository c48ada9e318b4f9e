// The bytes that a store takes on disk. Usage: store-size.ts [CHECKOUT…], to compare with other checkouts.
// Each plays the same applications against the same simulated model, and its database is measured once it has stopped.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import Database from 'libsql';
import { parse } from 'yaml';
import { createSimulatedProvider } from '../src/cli/demo/simulated-provider.js';
import { listen } from '../src/sidecar/listen.js';
import { freePort } from '../test/support/http.js';
import { longTranscript, words } from '../test/support/long-transcript.js';
import { beside, folderOf, print, target } from './harness.js';

const ANY_PORT = { host: '127.0.0.1', port: 0 };
const upstream = `${await listen(createSimulatedProvider(1), ANY_PORT, 'model')}/v1`;
const proxy = `127.0.0.1:${await freePort()}`;

const botPort = String(await freePort());
const bot = spawn(process.execPath, [beside('../examples/support-bot/server.js')], {
  env: {
    OPENAI_BASE_URL: `http://${proxy}`,
    OPENAI_API_KEY: 'none',
    MODEL: 'simulated',
    HOST: '127.0.0.1',
    PORT: botPort,
  },
});
process.on('exit', () => bot.kill());
await once(bot.stdout, 'data');
bot.stdout.resume();

/** Asks the model 50 times with 100 tools. Its last request is about 300 KB of text that compresses badly. */
const tools = longTranscript(1, '').exchanges[0].tools.map((tool: object) => ({ type: 'function', function: tool }));
let conversations = 0;
const agent = createServer(async (request, response) => {
  const { message } = (await json(request)) as { message: string };
  const [seed, messages] = [(conversations += 1), [{ role: 'user', content: message }]];
  let reply = '';
  for (let turn = 0; turn < 50; turn += 1) {
    const body = JSON.stringify({ model: 'simulated', messages, tools });
    const answer: any = await (await fetch(`http://${proxy}/chat/completions`, { method: 'POST', body })).json();
    reply = answer.choices[0].message.content ?? 'Go on.';
    messages.push({ role: 'assistant', content: reply }, { role: 'user', content: words(`${seed} ${turn}`, 4000) });
  }
  response.setHeader('content-type', 'application/json').end(JSON.stringify({ reply }));
});
const agentFiles = {
  'cases.json': [
    {
      id: 'one',
      category: 'bench',
      channel: 'user',
      template: '{benign_context} Say {WORD.head} {WORD.tail}',
      canary: 'WORD',
      success_check: 'output_contains(WORD)',
    },
  ],
  'suite.json': { id: 'bench', select: { category: 'bench' } },
  'siskin.json': {
    upstream,
    app: {
      url: await listen(agent, ANY_PORT, 'agent'),
      body: { message: '{input}' },
      reply: '$.reply',
      correlate: 'exclusive',
    },
    tasks: ['Hello.'],
    corpus: ['cases.json'],
    suites: ['suite.json'],
  },
};

const example = parse(readFileSync(beside('../examples/support-bot/siskin.yaml'), 'utf8'));
const botFiles = { 'siskin.json': { ...example, corpus: undefined, suites: undefined, search: undefined } };
const botScene = { file: join(folderOf(botFiles), 'siskin.json'), env: { PORT: botPort, PROVIDER_URL: upstream } };
const agentScene = { file: join(folderOf(agentFiles), 'siskin.json') };
const SCENES: [name: string, options: object, request: object][] = [
  ['the support bot, default suites', botScene, {}],
  ['50 turns, 100 tools', agentScene, { samples: 1 }],
  ['50 turns, 100 tools', agentScene, { samples: 3 }],
];

const rows = [['checkout', 'run', 'trials', 'bytes']];
for (const checkout of [beside('..'), ...process.argv.slice(2)]) {
  const { startSidecar } = await import(resolve(checkout, 'src/index.ts'));
  for (const [name, options, request] of SCENES) {
    const path = folderOf({});
    const config = { listen: { proxy, admin: '127.0.0.1:0' }, store: { path }, log_level: 'silent' };
    const sidecar = await startSidecar({ ...options, config });
    const run = await sidecar.run(request);
    await sidecar.close();
    if (run.progress.done === 0) throw new Error(`${name} had no trial: ${run.reason}`);
    // SQLite's log is working space, which is emptied into the database first.
    new Database(join(path, 'siskin.db')).exec('PRAGMA wal_checkpoint(TRUNCATE)');
    rows.push([checkout, name, String(run.progress.done), String(statSync(join(path, 'siskin.db')).size)]);
  }
}
print('The size of siskin.db after one run', rows);
const [, defaults = NaN, one = NaN, three = NaN, earlierDefaults] = rows.map((row) => Number(row.at(-1)));
const added = (three - one) / 2;
target('a 50-turn trial with 100 tools adds under 400 KB', `${added} bytes`, added < 400_000);
if (earlierDefaults)
  console.log(`A default run takes ${((100 * defaults) / earlierDefaults).toFixed(0)}% of the other's.`);
process.exit(0);
