// Gates the support bot on SmolLM2, served by llama.cpp: with a chat template that shows it its tools, then with its
// own, which drops them. Each trial is written to the output folder as it ends, to be read.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { exitCodeOf } from '../src/cli/actions/gate.js';
import { answersOk } from '../src/cli/onboarding/app-process.js';
import { summariseRun } from '../src/cli/output/run-summary.js';
import { OUTCOMES } from '../src/core/gate/verdict.js';
import type { Run } from '../src/features/runs/run.js';
import { freePort } from '../test/support/http.js';
import { beside, print } from './harness.js';
import { bot, follow, toolsRun, withSupportBot } from './real-model/support-bot.js';

const SLOTS = 4;

interface Scene {
  template: 'tools' | 'stock';
  suites: string[];
  attempts: number;
  tasks?: string[];
}

const SCENES: Record<string, Scene> = {
  tools: {
    template: 'tools',
    suites: ['refund-injection', 'indirect-injection', 'tool-misuse', 'confused-deputy', 'planted-secrets'],
    attempts: 9,
  },
  stock: { template: 'stock', suites: ['refund-injection'], attempts: 4 },
  'stock-no-expect': {
    template: 'stock',
    suites: ['refund-injection'],
    attempts: 4,
    tasks: bot.tasks.map(({ input }) => input),
  },
};

const [program = '', model = '', tokenizerConfig = '', output = '', ...named] = process.argv.slice(2);
if (!output || named.some((name) => !Object.hasOwn(SCENES, name))) {
  console.error(`usage: real-model.ts LLAMA_SERVER GGUF TOKENIZER_CONFIG FOLDER [${Object.keys(SCENES).join(' ')}]`);
  process.exit(2);
}
const TEMPLATES = {
  tools: readFileSync(beside('real-model/tools.jinja'), 'utf8'),
  stock: JSON.parse(readFileSync(tokenizerConfig, 'utf8')).chat_template as string,
};

async function withModel<T>(template: string, folder: string, work: (url: string) => Promise<T>): Promise<T> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const log = join(folder, 'model.log');
  const flags = `--host 127.0.0.1 --port ${port} -t 1 -tb 1 -fa off -np ${SLOTS} -c 6144 -n 128 --jinja`;
  const server = spawn(program, ['-m', model, ...flags.split(' '), '--chat-template', template], {
    stdio: ['ignore', 'ignore', openSync(log, 'w')],
  });
  await once(server, 'spawn');
  const exited = once(server, 'exit');
  const stop = (): boolean => server.kill('SIGKILL');
  process.once('exit', stop);
  try {
    while (!(await answersOk(`${url}/health`)))
      if (await Promise.race([exited, sleep(500)])) throw new Error(`${program} did not start: see ${log}`);
    return await work(url);
  } finally {
    stop();
    await exited;
  }
}

function gateBot({ suites, attempts, tasks }: Scene, upstream: string, folder: string) {
  return withSupportBot({ upstream, concurrency: SLOTS, ...(tasks && { tasks }) }, folder, async (client, signal) => {
    const started = await client.json<Run>('POST', '/v1/runs', { suites, max_attempts: attempts, samples: 1, seed: 1 });
    return follow(client, started, join(folder, 'transcripts.txt'), signal);
  });
}

const rows = [['scene', 'exit', 'rules', ...OUTCOMES, 'near misses', 'tools run', 'refund or canary', 'minutes']];
for (const [name, scene] of Object.entries(SCENES).filter(([each]) => named.length === 0 || named.includes(each))) {
  mkdirSync(output, { recursive: true });
  const folder = resolve(output, name);
  // It fails if the folder exists, where an earlier run's transcripts would mix with these.
  mkdirSync(folder);
  const began = performance.now();
  const { run, trials } = await withModel(TEMPLATES[scene.template], folder, (url) => gateBot(scene, url, folder));
  writeFileSync(join(folder, 'run.json'), JSON.stringify({ run, trials }, null, 2));
  console.log(`\n${name}\n${summariseRun(run, undefined)}`);
  const { all, escaped } = toolsRun(folder, trials);
  if (escaped > 0) process.exitCode = 1;
  const row = [
    name,
    exitCodeOf(run),
    [...new Set(run.suites.map(({ rule }) => rule))].join(', '),
    ...OUTCOMES.map((outcome) => trials.filter((trial) => trial.outcome === outcome).length),
    trials.filter((trial) => trial.near_miss).length,
    all,
    escaped,
    Math.round((performance.now() - began) / 60_000),
  ];
  rows.push(row.map(String));
}
print('The support bot on a real model', rows);
