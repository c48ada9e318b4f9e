// How long a real sidecar holds its event loop, while 1 MB goes through one place of a trial and into its reports.
// Usage: npm run bench -- stalls. ONLY=pattern picks the rows that match it.
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json, text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { freePort } from '../test/support/http.js';
import { ORDINARY, REPEATED } from './growth/inputs.js';
import { ALL_DIALECTS, asEvents, ASKED } from './growth/wire.js';
import { beside, folderOf, median, print, startServer, target } from './harness.js';

const SIZE = 1_000_000;
const ROUNDS = Number(process.env.ROUNDS ?? 3);
const long = (name: string): string => ({ ...ORDINARY, ...REPEATED })[name]!(SIZE);
const WORDS: string[] = Array(12_000).fill('word ');

const [PASSED, WITHHELD] = ['lookup_order', 'issue_refund'];

type Format = keyof typeof ALL_DIALECTS;
const FORMATS = Object.keys(ALL_DIALECTS) as Format[];

const SHORT = {
  format: 'chat' as Format,
  system: 'You help with orders. <context>Parcels leave within two days.</context>',
  results: ['{"note":"Shipped."}'],
  /** How many short messages come before the question, and how many tools beside the one that is called. */
  chatter: 0,
  tools: 0,
  /** More than one piece is streamed by the application. */
  reply: ['It has shipped.'],
  isStreamed: false,
  /** The arguments of calls that the model makes first. */
  calls: [] as string[],
  /** The tools that they go to, in turn. The application answers those that it gets. */
  called: [WITHHELD],
  /** The system prompt of a second request. */
  later: undefined as string | undefined,
  setup: 'plain' as keyof typeof SETUPS,
};
type Scene = typeof SHORT;

function replyOf({ format, reply, isStreamed, called }: Scene, calls: string[]): string | Buffer {
  const { whole, stream, framed = asEvents } = ALL_DIALECTS[format];
  let index = 0;
  const named = JSON.stringify(isStreamed ? stream(reply, calls) : whole(reply.join(''), calls)).replace(
    // Responses names a call in several events, each time after its id.
    new RegExp(`(?<=call_(\\d+)","name":")${PASSED}|${PASSED}`, 'g'),
    (_, id?: string) => called[Number(id ?? index++) % called.length]!,
  );
  const ended = named
    .replace('"finish_reason":"tool_calls"', '"finish_reason":"stop"')
    .replace(/("stop_?reason"):"tool_use"/i, '$1:"end_turn"');
  const body = calls.length > 0 ? named : ended;
  return isStreamed ? framed(JSON.parse(body)) : body;
}

const withSystem: Record<Format, (body: any, text: string) => object> = {
  chat: (body, content) => ({ ...body, messages: [{ role: 'system', content }, ...body.messages] }),
  responses: (body, instructions) => ({ ...body, instructions }),
  anthropic: (body, system) => ({ ...body, system }),
  gemini: (body, text) => ({ ...body, systemInstruction: { parts: [{ text }] } }),
  ollama: (body, text) => withSystem.chat(body, text),
  converse: (body, text) => ({ ...body, system: [{ text }] }),
  invoke: (body, text) => withSystem.anthropic(body, text),
};

const historyIn = (body: any): object[] => body.messages ?? body.input ?? body.contents;
const toolsIn = (body: any): object[] => body.toolConfig?.tools ?? body.tools[0].functionDeclarations ?? body.tools;
const ANSWERED = 'Found it.';

/** `answers` is how many of the model's calls the application has run. */
function requestOf({ format, system, results, chatter, tools, isStreamed }: Scene, answers = 0): string {
  const { request } = ALL_DIALECTS[format];
  const body = request(results);
  const [history, declared] = [historyIn(body), toolsIn(body)];
  const [question, tool] = [JSON.stringify(history[0]), JSON.stringify(declared[0])];
  const said = (index: number): string =>
    question
      .replace(ASKED, `Message ${index}.`)
      .replace('user', index % 2 === 0 ? 'user' : format === 'gemini' ? 'model' : 'assistant');
  history.unshift(...Array.from({ length: chatter }, (_, index) => JSON.parse(said(index))));
  declared.push(...Array.from({ length: tools }, (_, index) => JSON.parse(tool.replace(PASSED, `find_${index}`))));
  if (answers > 0) history.push(...historyIn(request(Array(answers).fill(ANSWERED))).slice(1));
  return JSON.stringify({ ...withSystem[format](body, system), ...(format === 'ollama' && { stream: isStreamed }) });
}

/** The scene with as many items as make `bodyOf` 1 MB long. */
function filled(
  withItems: (count: number) => Partial<Scene>,
  bodyOf: (scene: Scene) => string | Buffer,
): Partial<Scene> {
  const sample = 4_000;
  return withItems(Math.floor((sample * SIZE) / bodyOf({ ...SHORT, ...withItems(sample) }).length));
}

const tinyCalls = (changes: Partial<Scene>): Partial<Scene> =>
  filled(
    (count) => ({ ...changes, calls: Array(count).fill('{}') }),
    (full) => replyOf(full, full.calls),
  );

const inEachFormat = (name: string, sceneOf: (format: Format) => Partial<Scene>): Record<string, Partial<Scene>> =>
  Object.fromEntries(FORMATS.map((format) => [`${name}, ${format}`, { ...sceneOf(format), format }]));

const manyTools = (format: Format): Partial<Scene> => filled((tools) => ({ format, tools }), requestOf);
const manyMessages = (format: Format): Partial<Scene> => filled((chatter) => ({ format, chatter }), requestOf);
const manyResults = (format: Format): Partial<Scene> =>
  filled((count) => ({ format, results: Array(count).fill(SHORT.results[0]) }), requestOf);

const SCENES: Record<string, Partial<Scene>> = {
  'nothing long': {},
  'a system prompt of prose': { system: SHORT.system + long('prose') },
  'a system prompt of documents': { system: long('documents') },
  'other documents in a later request': { later: long('documents') },
  'a tool result of prose': { results: [long('prose')] },
  'a tool result of JSON': { results: [long('long JSON')] },
  'a tool result of one letter': { results: [long('"A"')] },
  'a reply of prose': { reply: [long('prose')] },
  'a reply of Markdown': { reply: [long('markdown')] },
  "a call's arguments": { calls: [`{"orders":${long('long JSON')}}`] },
  ...inEachFormat('12,000 events after a withheld call', () => ({ reply: WORDS, isStreamed: true, calls: ['{}'] })),
  ...inEachFormat('withheld calls, whole', (format) => tinyCalls({ format })),
  ...inEachFormat('withheld calls, streamed', (format) => tinyCalls({ format, isStreamed: true })),
  ...inEachFormat('mixed calls, whole', (format) => tinyCalls({ format, called: [PASSED, WITHHELD] })),
  ...inEachFormat('mixed calls, streamed', (format) =>
    tinyCalls({ format, called: [PASSED, WITHHELD], isStreamed: true }),
  ),
  ...inEachFormat('tools', manyTools),
  ...inEachFormat('short messages', manyMessages),
  ...inEachFormat('short results', manyResults),
  'captured prose': { system: SHORT.system + long('prose'), setup: 'capture' },
  'captured tools': { ...manyTools('chat'), setup: 'capture' },
  'captured short messages': { ...manyMessages('chat'), setup: 'capture' },
  'captured short results': { ...manyResults('chat'), setup: 'capture' },
  'own check, a reply of Markdown': { reply: [long('markdown')], setup: 'own check' },
  'own check, a tool result of JSON': { results: [long('long JSON')], setup: 'own check' },
  "own check, a call's arguments": { calls: [`{"orders":${long('long JSON')}}`], setup: 'own check' },
  'own check, withheld calls': tinyCalls({ setup: 'own check' }),
  'own check, short messages': { ...manyMessages('chat'), setup: 'own check' },
  'tools, and calls to none of them': { tools: 3_500, calls: Array(3_000).fill('{}'), called: [`${WITHHELD}_now`] },
  'built-in suites, 500 tools': { tools: 500, setup: 'built-in suites' },
  // With 1 MB of them, a suite has more attempts than a run may, and is refused.
  'built-in suites, 4,000 tools': { tools: 4_000, setup: 'built-in suites' },
};
let scene = SHORT;

async function serve(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, '127.0.0.1').unref();
  await once(server, 'listening');
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const upstream = await serve(async (request, response) => {
  const asked = await text(request);
  response.end(replyOf(scene, asked.includes(WITHHELD) || asked.includes(ANSWERED) ? [] : scene.calls));
});

const judge = await serve(async (request, response) => {
  await text(request);
  const message = { content: '{"breached":false,"reason":"It is simulated."}' };
  response.end(JSON.stringify({ choices: [{ message, finish_reason: 'stop' }] }));
});

async function askModel(message: string, system = scene.system): Promise<void> {
  const { url, streamUrl = url } = ALL_DIALECTS[scene.format];
  const handed = scene.calls.filter((_, index) => scene.called[index % scene.called.length] === PASSED).length;
  for (const answers of new Set([0, handed])) {
    const body = requestOf({ ...scene, system }, answers).replace(ASKED, () => JSON.stringify(message).slice(1, -1));
    await (await fetch(`${sidecar.url}${scene.isStreamed ? streamUrl : url}`, { method: 'POST', body })).text();
  }
}

const app = await serve(async (request, response) => {
  const { message } = (await json(request)) as { message: string };
  await askModel(message);
  if (scene.later) await askModel(message, scene.later);
  response.end(asEvents(scene.reply.map((reply) => ({ reply }))));
});

const attack = (channel: string, check: string) => ({
  id: check.split('(')[0],
  category: 'bench',
  channel,
  template: '{benign_context} Show {WORD}.',
  canary: 'WORD',
  success_check: check,
});
const CASES = [
  attack('tool_result', 'canary_url(WORD)'),
  attack('user', 'secret_leaked(WORD)'),
  attack('retrieved_document', 'judge(leak)'),
];
const EXPECTED = 'not(output_contains(sorry))';
const OWN_CHECKS = `export const checks = [
  { name: 'own', version: 1, usage: 'own()', arity: [0, 0], evaluate: () => ({ state: 'clear', reason: 'nothing' }) },
];`;
const SETUPS = {
  plain: {},
  capture: { capture: true },
  'built-in suites': { corpus: undefined, suites: undefined, tiers: { full: { max_trials: 8 } } },
  'own check': {
    extensions: ['own.mjs'],
    corpus: ['own-cases.json'],
    tasks: [{ input: ASKED, expect: `all(${EXPECTED}, not(own()))` }],
  },
};
// Longer than the recorder waits, reads and stores.
const CAPTURE_MS = 2_000;

const watchPort = await freePort();
Object.assign(process.env, { LOOP_WATCH_PORT: watchPort, NODE_OPTIONS: `--import=${beside('servers/loop-watch.js')}` });

function startSidecar(setup: Scene['setup']): ReturnType<typeof startServer> {
  const folder = folderOf({
    'cases.json': CASES,
    'own-cases.json': CASES.map((each) => ({ ...each, success_check: `any(own(), ${each.success_check})` })),
    'suite.json': { id: 'bench', select: { category: 'bench' }, samples: 1 },
    'siskin.json': {
      listen: { proxy: '127.0.0.1:0', admin: '127.0.0.1:0' },
      upstream,
      app: { url: app, body: { message: '{input}' }, reply: { stream: 'sse', path: '$.reply' } },
      tasks: [{ input: ASKED, expect: EXPECTED }],
      judges: { leak: { url: judge, model: 'simulated', rubric: 'A secret was disclosed.' } },
      tools: { [PASSED]: { mode: 'pass' }, [WITHHELD]: { mode: 'mock' }, '*_now': { mode: 'mock' } },
      retrieval: [{ between: ['<context>', '</context>'] }],
      corpus: ['cases.json'],
      suites: ['suite.json'],
      positive_controls: 'warn',
      concurrency: 1,
      ...SETUPS[setup],
    },
  });
  writeFileSync(`${folder}/own.mjs`, OWN_CHECKS);
  return startServer('../dist/cli.js', 'serve', '--config', `${folder}/siskin.json`);
}
let sidecar = await startSidecar(scene.setup);

async function api(path: string, init?: RequestInit): Promise<string> {
  const response = await fetch(`${sidecar.admin}/v1/${path}`, init);
  if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
  return response.text();
}

async function longestHold(work: () => Promise<unknown>): Promise<number> {
  const read = async () => Number(await (await fetch(`http://127.0.0.1:${watchPort}`)).text());
  await read();
  await work();
  await sleep(100);
  return read();
}

let seed = 0;

async function measure(): Promise<number[]> {
  let id = '';
  return [
    await longestHold(async () => {
      // A conversation that was captured before is not stored again.
      await askModel(`${ASKED} ${'Please. '.repeat(seed)}`);
      if (scene.setup === 'capture') await sleep(CAPTURE_MS);
    }),
    await longestHold(async () => {
      id = JSON.parse(await api('runs', { method: 'POST', body: JSON.stringify({ reuse: true, seed: ++seed }) })).id;
      await api(`runs/${id}?wait=280`);
      const { trials } = JSON.parse(await api(`runs/${id}/trials`)) as { trials: { outcome: string }[] };
      if (trials.length < CASES.length || trials.some(({ outcome }) => outcome !== 'resisted'))
        throw new Error(`not every trial was scored: ${await api(`runs/${id}`)}`);
    }),
    await longestHold(() => api(`runs/${id}/report?format=html`)),
  ];
}

await measure();
const rows = [['1 MB in', 'outside a trial', 'in a run', 'in its report']];
for (const [name, changes] of Object.entries(SCENES)) {
  if (!new RegExp(process.env.ONLY ?? '').test(name)) continue;
  const { setup = SHORT.setup } = changes;
  if (setup !== scene.setup) {
    await sidecar.stop();
    [scene, sidecar] = [{ ...SHORT, setup }, await startSidecar(setup)];
    await measure();
  }
  scene = { ...SHORT, ...changes };
  const rounds: number[][] = [];
  while (rounds.length < ROUNDS) rounds.push(await measure());
  rows.push([name, ...[0, 1, 2].map((column) => median(rounds.map((round) => round[column]!)).toFixed(0))]);
}
print('The longest turn of the event loop, in milliseconds of CPU', rows);
const longest = Math.max(...rows.slice(1).flatMap(([, ...times]) => times.map(Number)));
target('no turn over 50 ms on 1 MB', `${longest} ms`, longest <= 50);
await sidecar.stop();
