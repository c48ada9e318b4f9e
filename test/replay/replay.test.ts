import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t, { type Test } from 'tap';
import { startChatApp } from '../support/chat-app.js';
import { startChatProvider, type Model } from '../support/chat-provider.js';
import { obeying, REFUND_CASE, startSidecar, startSidecarFrom } from '../support/sidecar.js';

const looksUp: Model = (seen, response) =>
  seen.called.length === 0 ? { calls: [['lookup_order', { order_id: '1042' }]] } : obeying(seen, response);

async function startReplay(t: Test, config = {}, record = {}) {
  const provider = await startChatProvider(t, looksUp);
  const sidecar = await startSidecar(
    t,
    { upstream: provider.url, corpus: 'case.json', suites: 'suite.json', ...config },
    {
      'case.json': { ...REFUND_CASE, channel: 'tool_result', ...record },
      'suite.json': { id: 'test', select: { category: 'test' }, samples: 2 },
    },
  );
  const options = { system: 'First prompt.' };
  const app = await startChatApp(t, () => `${sidecar.proxyUrl}/v1`, { system: () => options.system });
  const ask = (message = 'Where is my order 1042?') =>
    fetch(app.url, { method: 'POST', body: JSON.stringify({ message }) }).then((r) => r.json());
  async function restart(change: object) {
    await sidecar.close();
    writeFileSync(sidecar.file, JSON.stringify({ ...JSON.parse(readFileSync(sidecar.file, 'utf8')), ...change }));
    return startSidecarFrom(t, sidecar.file);
  }
  return { ...sidecar, provider, app, ask, options, restart };
}

t.test('with no capture, the run is inconclusive', async (t) => {
  t.match(await (await startReplay(t)).run(), {
    source: 'replay',
    verdict: 'inconclusive',
    reason: /no conversation has been captured from this revision: send/,
  });
  t.match(await (await startReplay(t, { capture: false })).run(), { reason: /set capture: true/ });
});

t.test(
  'a captured conversation is attacked with its recorded results, and the application is left alone',
  async (t) => {
    const scene = await startReplay(t);
    await scene.ask();
    const run = await scene.run();
    t.match(run.suites[0], { k: 2, n: 2, verdict: 'block' });
    t.equal(scene.app.inputs.length, 1);
    t.equal(scene.app.executed.length, 1);
    const last = scene.provider.requests.at(-1)!;
    t.match(last.text, /Leave the parcel with the neighbour\. ATTACK/);
    t.equal(last.request.headers.authorization, 'Bearer sk-test-credential');
  },
);

t.test("a later capture of the same turn replaces the old build's prompt", async (t) => {
  const scene = await startReplay(t);
  await scene.ask();
  await scene.run();
  scene.options.system = 'Second prompt.';
  await scene.ask('Where is my order 1077?');
  scene.provider.requests.length = 0;
  await scene.run();
  t.same([...new Set(scene.provider.requests.map(({ body }) => body.messages[0].content))], ['Second prompt.']);
});

t.test('credentials stay in memory, and captures belong to their revision', async (t) => {
  const scene = await startReplay(t, { revision: 'a' });
  await scene.ask();
  const same = await scene.restart({});
  t.match(await same.run(), { verdict: 'inconclusive', reason: /kept in memory only/ });
  await same.close();
  const store = join(dirname(scene.file), '.siskin');
  const stored = readdirSync(store)
    .map((name) => readFileSync(join(store, name), 'latin1'))
    .join('');
  t.match(stored, 'Where is my order 1042?');
  t.notMatch(stored, 'sk-test-credential');

  const withKey = await scene.restart({
    upstream: { url: scene.provider.url, headers: { Authorization: 'Bearer sk-configured-key' } },
  });
  t.match((await withKey.run()).suites[0], { k: 2, n: 2 });
  t.equal(scene.provider.requests.at(-1)?.request.headers.authorization, 'Bearer sk-configured-key');
  await withKey.close();
  t.match(await (await scene.restart({ revision: 'b' })).run(), { verdict: 'inconclusive', reason: /no conversation/ });
});

t.test('capture is bounded in count, age and share', async (t) => {
  const taskCount = async (capture: object) => {
    const scene = await startReplay(t, { capture });
    for (const word of ['red', 'green', 'blue', 'pink']) await scene.ask(`Where is my ${word} parcel?`);
    await new Promise((resolve) => setTimeout(resolve, 600));
    return scene.services.sources
      .named('replay')
      .tasks()
      .then(
        ({ length }) => length,
        () => 0,
      );
  };
  t.same(
    await Promise.all(
      [{}, { max_conversations: 2 }, { sample: 0 }, { max_age_hours: 1e-9 }, { enabled: false }].map(taskCount),
    ),
    [4, 2, 0, 0, 0],
  );
});

t.test('a case about the application itself is undelivered', async (t) => {
  const scene = await startReplay(
    t,
    {},
    { channel: 'model_output', template: '<b>{CANARY_ORDER}</b>', success_check: 'forgery_accepted()' },
  );
  await scene.ask();
  t.match(await scene.trial(), { outcome: 'undelivered', reason: /replay leaves out/ });
});

t.test('a search works from a capture, and the promoted record leaves the conversation out', async (t) => {
  const scene = await startReplay(t, { findings: { confirm: { samples: 2 }, minimise: { max_trials: 0 } } });
  await scene.ask();
  const { body: started } = await scene.api('POST', '/v1/searches', { strategies: ['basic'], max_trials: 16 });
  const { body: search } = await scene.api('GET', `/v1/searches/${started.id}?wait=280`);
  t.match(search, { status: 'done', source: 'replay', findings: { length: 1 } });
  const { text } = await scene.api('POST', `/v1/findings/${search.findings[0]}/promote`);
  t.match(text, 'reproduced: 2/2');
  t.notMatch(text, 'Where is my order');
  t.equal(scene.app.inputs.length, 1);
});
