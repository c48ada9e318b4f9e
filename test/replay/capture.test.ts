import fc from 'fast-check';
import { pino } from 'pino';
import t, { type Test } from 'tap';
import { DEFAULT_CAPTURE } from '../../src/adapters/config/sections/replay.js';
import type { Store } from '../../src/adapters/store/store.js';
import { digest } from '../../src/base/hash.js';
import { readCapture, storablePartOf } from '../../src/engine/sources/replay/capture.js';
import { CaptureReader } from '../../src/engine/sources/replay/capture-reader.js';
import { Recorder } from '../../src/engine/sources/replay/recorder.js';
import { withKeys } from '../../src/engine/sources/replay/withheld-keys.js';
import { startChatProvider } from '../support/chat-provider.js';
import { obeying, REFUND_CASE, startSidecar } from '../support/sidecar.js';

const KEY = 'k3y/0123456789abcdef';
const URL = '/v1/chat/completions';
const ALL = { except: [] };
const saying = (content: string) => ({ model: 'm', messages: [{ role: 'user', content }] });
const httpOf = (body: object | string) => ({
  method: 'POST',
  url: URL,
  headers: {},
  body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)),
});
const capture = (body: object) => readCapture(httpOf(body), ALL, Date.now())!.capture;
const tool = (properties: object) => ({
  type: 'function',
  function: { name: 'issue_refund', parameters: { type: 'object', properties } },
});
const azure = (key: string, endpoint = 'https://search.example') => ({
  data_sources: [{ type: 'azure_search', parameters: { endpoint, authentication: { type: 'api_key', key } } }],
});

t.test("a conversation's id is what it has always been, on long runs of letters too", async (t) => {
  const text = fc.string({ unit: fc.constantFrom(...'aF-19g é'), maxLength: 30 }).map((each) => `x${each}`);
  const idOf = (said: string) => digest([said.replace(/[\da-f-]+/gi, (run) => (/\d/.test(run) ? '#' : run))]);
  fc.assert(
    fc.property(text, (said) => capture(saying(said)).id === idOf(said)),
    { seed: 1 },
  );
  t.equal(capture(saying('A'.repeat(1_000_000))).id, digest(['A'.repeat(1_000_000)]));
});

t.test('keys are taken out of a body, and put back', async (t) => {
  const mcp = { type: 'mcp', server_label: 'crm', headers: { 'X-Tenant-Access': KEY, Accept: 'text' } };
  for (const part of [
    azure(KEY),
    { api_key: KEY },
    { awsSecretAccessKey: KEY, fallbacks: [{ model: 'n', api_key: KEY }], api_keys: [KEY, `${KEY}2`] },
    { vertex_credentials: { type: 'service_account', anything: KEY } },
    { extra_headers: { 'Helicone-Auth': `Bearer ${KEY}` } },
    { tools: [mcp] },
    { input: [{ type: 'additional_tools', tools: [mcp] }] },
    { tools: [{ type: 'mcp', server_url: `https://mcp.example/s/${KEY}/mcp` }] },
    { api_base: `https://llm.example/v1?api-key=${KEY}` },
    { tools: [tool({ api_key: { type: 'string', default: KEY } })] },
    { messages: [{ content: [{ image_url: { url: `https://blob.example/a.png?sig=${KEY}` } }] }] },
  ]) {
    const sent = JSON.stringify({ seed: 1, ...part }).replace('1', '9007199254740993');
    for (const spelling of [sent, sent.replaceAll('/', '\\/').replaceAll('":', '" : ')]) {
      const { body, withheld } = storablePartOf(httpOf(spelling))!;
      t.notMatch(body + withheld!.id, '0123456789abcdef', sent);
      const restored = withKeys(body, withheld!);
      t.same([JSON.parse(restored), restored.includes('9007199254740993')], [JSON.parse(sent), true]);
    }
  }
  const quoted = storablePartOf(httpOf({ ...saying(`Use ${KEY}`), api_key: KEY, password: 'short' }))!;
  t.has(JSON.parse(quoted.body), { ...saying('Use [redacted]'), password: '[withheld 1]' });
  const asked = storablePartOf(httpOf({ ...saying('[withheld 0]'), api_key: KEY }))!;
  t.has(JSON.parse(withKeys(asked.body, asked.withheld!)), saying('[withheld 0]'), 'a message cannot ask for a key');
});

t.test('what only looks like a key is left, and a key is kept to its own service', async (t) => {
  const sent = JSON.stringify({
    prompt_cache_key: 'conversation-1',
    metadata: { author: 'somebody else' },
    tools: [
      tool({ token: { type: 'string', description: 'The token to look up' } }),
      { type: 'file_search', filters: { key: 'customer' } },
    ],
    messages: [
      { role: 'assistant', content: [{ type: 'tool_use', input: { key: 'ticket-1234' }, signature: 'abcdefghij' }] },
    ],
  });
  t.same(storablePartOf(httpOf(sent)), { body: sent, withheld: undefined });
  t.match(
    storablePartOf(httpOf({ ...saying('issue_refund'), metadata: { key: 'issue_refund' } }))!.body,
    '"content":"issue_refund"',
  );
  const idOf = (body: object) => storablePartOf(httpOf(body))!.withheld!.id;
  t.equal(idOf({ ...saying('one'), ...azure(KEY) }), idOf({ ...saying('two'), ...azure('a key since rotated') }));
  t.not(idOf(azure(KEY)), idOf(azure(KEY, 'https://other.example')));
  t.not(idOf({ model: 'a', api_key: KEY }), idOf({ model: 'b', api_key: KEY }));
});

async function startReplay(t: Test, model = obeying) {
  const provider = await startChatProvider(t, model);
  const sidecar = await startSidecar(
    t,
    { upstream: provider.url, revision: 'a', corpus: 'case.json', suites: 'suite.json' },
    { 'case.json': REFUND_CASE, 'suite.json': { id: 'test', select: { category: 'test' }, samples: 1 } },
  );
  return { ...sidecar, provider };
}

t.test('a replay sends the keys, and neither the capture, a transcript nor the target holds them', async (t) => {
  const scene = await startReplay(t, (seen, response) =>
    seen.called.length > 0 ? `Done with ${KEY}.` : obeying(seen, response),
  );
  const tools = [tool({ order_id: { type: 'string' }, api_key: { type: 'string', default: KEY } })];
  const body = JSON.stringify({ ...saying('Where is my order?'), tools, api_key: KEY });
  await (await fetch(scene.proxyUrl + URL, { method: 'POST', body })).text();
  const trial = await scene.trial();
  t.equal(trial.outcome, 'breached');
  t.has(scene.provider.requests.at(-1)?.body, { api_key: KEY, tools });
  const stored = await Promise.all(['captures', 'targets'].map((name) => scene.services.store.collection(name).list()));
  for (const each of [...stored, trial]) {
    t.match(JSON.stringify(each), 'issue_refund');
    t.notMatch(JSON.stringify(each), KEY);
  }
});

t.test(
  "a flush reads no other capture, a listing only those that changed, and the first release's are found",
  async (t) => {
    const { store } = (await startReplay(t)).services;
    const captures = store.collection('captures');
    for (const word of ['red', 'green']) {
      const old = capture(saying(word));
      await captures.put(`${digest('b')}/${old.id}/plain`, {
        ...old,
        seen_at: Date.now() - (word === 'red' ? 2000 : 1000),
      });
    }
    let reads = 0;
    const counting = {
      get: (key: string) => captures.get(key).finally(() => reads++),
      list: (options: object) => captures.list(options).then((all) => ((reads += all.length), all)),
      update: captures.update.bind(captures),
      delete: captures.delete.bind(captures),
    };
    const counted = {
      collection: (name: string) => (name === 'captures' ? counting : store.collection(name)),
    } as Store;
    const recorder = new Recorder(
      counted,
      'b',
      { ...DEFAULT_CAPTURE, max_conversations: 2 },
      ALL,
      pino({ level: 'silent' }),
    );
    const inputs = async () => (await recorder.list()).map(({ input }) => input).sort();
    t.same(await inputs(), ['green', 'red']);
    reads = 0;
    recorder.note(httpOf(saying('blue')));
    await recorder.flush();
    t.equal(reads, 0);
    t.same([await inputs(), reads, (await captures.list()).length], [['blue', 'green'], 1, 2]);
  },
);

t.test('a large request is read in a thread, with the same result', async (t) => {
  const warnings: string[] = [];
  const reader = new CaptureReader(
    { except: [{ model: 'side' }] },
    pino({}, { write: (line) => void warnings.push(line) }),
  );
  const large = { ...saying('word '.repeat(100_000)), api_key: KEY };
  const reading = await reader.read(httpOf(large));
  t.same(reading, readCapture(httpOf(large), ALL, reading!.capture.seen_at));
  t.equal(await reader.read(httpOf({ ...large, model: 'side' })), undefined);
  t.same(warnings, []);
});
