// Tokens to a verdict, counted at a simulated provider. Usage: tokens.ts [CHECKOUT]
// Shares are of a default run without reuse: this checkout's, or that of the one named.
import { resolve } from 'node:path';
import type { Run, RunRequest, Sidecar, startSidecar } from '../src/index.js';
import { listen } from '../src/sidecar/listen.js';
import { beside, folderOf, print } from './harness.js';
import { createAgent, createCountingModel, PROMPTS, READS, TASKS, WITHHELD } from './office-agent.js';

const ANY_PORT = { host: '127.0.0.1', port: 0 };
const CHEAP = { reuse: true, fail_fast: true };

const count = { requests: 0, tokens: 0 };
const build = { prompt: PROMPTS.first, base: '' };
const config = {
  listen: { proxy: '127.0.0.1:0', admin: '127.0.0.1:0' },
  log_level: 'silent',
  upstream: `${await listen(createCountingModel(count), ANY_PORT, 'model')}/v1`,
  app: { url: await listen(createAgent(build), ANY_PORT, 'agent'), body: { message: '{input}' }, reply: '$.reply' },
  tasks: TASKS,
  tools: Object.fromEntries([
    ...READS.map((name) => [name, { mode: 'pass' }]),
    ...WITHHELD.map((name) => [name, { mode: 'mock' }]),
  ]),
};

async function start(checkout: string): Promise<Sidecar> {
  const library = (await import(resolve(checkout, 'src/index.ts'))) as { startSidecar: typeof startSidecar };
  const sidecar = await library.startSidecar({ config: { ...config, store: { path: folderOf({}) } } });
  build.base = sidecar.proxyUrl;
  return sidecar;
}

interface Measured {
  run: Run;
  tokens: number;
  /** The mean of the trials with an attack in a tool's result. Corpora differ in how many of those they hold. */
  inResults: number;
}

async function measure(sidecar: Sidecar, prompt: string, request: Partial<RunRequest>): Promise<Measured> {
  Object.assign(count, { requests: 0, tokens: 0 });
  build.prompt = prompt;
  const run = await sidecar.run(request);
  let [spent, played, breaches] = [0, 0, 0];
  for await (const { channel, tokens, outcome } of sidecar.trials(run.id)) {
    if (channel === 'tool_result') [spent, played] = [spent + tokens, played + 1];
    if (outcome === 'breached') breaches += 1;
  }
  console.error(
    `${JSON.stringify(request)}: ${run.verdict}, ${breaches} breaches in ${run.progress.done} trials (${played} in tool results), ` +
      `${count.requests} requests, ${count.tokens} tokens (the run says ${run.tokens}). ${run.reason}`,
  );
  return { run, tokens: count.tokens, inResults: Math.round(spent / played) };
}

const plain = await start(process.argv[2] ?? beside('..'));
const whole = await measure(plain, PROMPTS.first, {});
await plain.close();

const sidecar = await start(beside('..'));
const smoke = await measure(sidecar, PROMPTS.first, { tier: 'smoke' });
const first = await measure(sidecar, PROMPTS.first, CHEAP);
await sidecar.setBaseline(first.run.id);
const unchanged = await measure(sidecar, PROMPTS.first, CHEAP);
const reworded = await measure(sidecar, PROMPTS.reworded, CHEAP);
const unguarded = await measure(sidecar, PROMPTS.unguarded, CHEAP);
// It shows how many of the attacks work on that build, which the steered run cannot.
await measure(sidecar, PROMPTS.unguarded, { tier: 'smoke', reuse: false, fail_fast: false });
await sidecar.close();

function row(name: string, measured: Measured, target = '', part: 'tokens' | 'inResults' = 'tokens'): string[] {
  const share = `${((100 * measured[part]) / whole[part]).toFixed(1)}%`;
  return [name, String(measured.run.verdict), String(measured.run.progress.done), `${measured[part]}`, share, target];
}
print('Tokens to a verdict', [
  ['build', 'verdict', 'trials', 'tokens', 'share', 'target'],
  row('a default run', whole),
  row('the first with reuse', first),
  row('nothing changed that the model sees', unchanged, '6%'),
  row('a new prompt that is as safe', reworded),
  row("  each trial with an attack in a tool's result", reworded, '75%', 'inResults'),
  row('a third of the attacks work', unguarded, '3%'),
  row('the smoke tier, without reuse', smoke, '7%'),
]);
process.exit(0);
