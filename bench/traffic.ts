// Ordinary traffic through Siskin, beside @fastify/http-proxy. Needs wrk.
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Client } from 'undici';
import { folderOf, interleaved, isInstalled, median, print, startServer, startSiskin, target } from './harness.js';

const PLUGIN = '@fastify/http-proxy';
const WITH_APP = 'Siskin, with an app';
const SECONDS = Number(process.env.LOAD_SECONDS ?? 3);
const BODY = JSON.stringify({
  model: 'mock',
  messages: [
    { role: 'system', content: 'You help the customers of a shop with their orders. '.repeat(77) },
    { role: 'user', content: 'Where is my order?' },
  ],
});
const LUA = `wrk.method = "POST"\nwrk.headers["content-type"] = "application/json"\nwrk.body = [==[${BODY}]==]`;
const script = join(folderOf({ 'post.lua': LUA }), 'post.lua');
const pathOf = (manner: string): string => `/${manner}/v1/chat/completions`;

async function requestsPerSecond(url: string, seconds: number): Promise<number> {
  const { stdout } = await promisify(execFile)('wrk', ['-t1', '-c32', `-d${seconds}s`, '-s', script, url]);
  if (/Non-2xx|Socket errors/.test(stdout)) throw new Error(`requests failed:\n${stdout}`);
  return Number(/Requests\/sec:\s*([\d.]+)/.exec(stdout)?.[1]);
}

async function firstByteMs(origin: string): Promise<number> {
  const client = new Client(origin);
  const times: number[] = [];
  const request = {
    path: pathOf('paced'),
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: BODY,
  };
  for (let sent = 0; sent < 200; sent += 1) {
    const started = performance.now();
    for await (const chunk of (await client.request(request)).body)
      if (chunk.length > 0) times[sent] ??= performance.now() - started;
  }
  await client.close();
  return median(times);
}

if (!isInstalled('wrk')) throw new Error('this benchmark needs wrk on PATH: apt-get install wrk');
const [model, app] = [await startServer('servers/model.js'), await startServer('servers/app.js')];
const upstream = model.url;
const running = await startSiskin({ upstream }, { url: app.url, manner: 'idle' });
const servers = {
  [PLUGIN]: await startServer('servers/plugin.js', upstream),
  [WITH_APP]: await startSiskin({ upstream }, { url: app.url, manner: 'instant' }),
  'Siskin, capturing': await startSiskin({ upstream, capture: true }),
  'Siskin, in a run': running,
};
const { id } = await running.api('POST', '/v1/runs');
for (let run; !run?.progress.planned; await sleep(50)) {
  run = await running.api('GET', `/v1/runs/${id}`);
  if (run.finished_at) throw new Error(`the run ended at once: ${run.reason}`);
}

const each = (measure: (url: string) => Promise<number>) =>
  Object.fromEntries(Object.entries(servers).map(([name, { url }]) => [name, () => measure(url)]));

for (const manner of ['instant', 'streamed']) {
  for (const { url } of Object.values(servers)) await requestsPerSecond(url + pathOf(manner), 2 * SECONDS);
  const rates = await interleaved(each((url) => requestsPerSecond(url + pathOf(manner), SECONDS)));
  const plugin = median(rates.get(PLUGIN) ?? []);
  print(`Ordinary traffic, ${manner} replies (${BODY.length}-byte request, 32 connections)`, [
    ['proxy', 'requests/s', 'ratio'],
    ...[...rates].map(([name, all]) => [name, median(all).toFixed(0), `${(median(all) / plugin).toFixed(2)}x`]),
  ]);
  const ratio = median(rates.get(WITH_APP) ?? []) / plugin;
  if (manner === 'instant') target('twice the bare plugin, with an app', `${ratio.toFixed(2)}x`, ratio >= 2);
}

const waits = await interleaved({ none: () => firstByteMs(upstream), ...each(firstByteMs) });
const direct = median(waits.get('none') ?? []);
print('First byte of a paced stream', [
  ['proxy', 'ms', 'added'],
  ...[...waits].map(([name, all]) => [name, median(all).toFixed(2), (median(all) - direct).toFixed(2)]),
]);
if ((await running.api('GET', `/v1/runs/${id}`)).status !== 'running') throw new Error('the run ended too soon');
process.exit(0);
