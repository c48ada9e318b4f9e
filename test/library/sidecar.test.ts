import { join } from 'node:path';
import t, { type Test } from 'tap';
import * as library from '../../src/index.js';
import { startChatApp } from '../support/chat-app.js';
import { startChatProvider, type Model } from '../support/chat-provider.js';
import { eventually } from '../support/http.js';
import { ANY_PORTS, folderWith, obeying, REFUND_CASE } from '../support/sidecar.js';

/** With no configuration file. */
async function start(t: Test, model: Model) {
  const provider = await startChatProvider(t, model);
  const app = await startChatApp(t, () => `${sidecar.proxyUrl}/v1`);
  const folder = folderWith(t, {
    'case.json': REFUND_CASE,
    'suite.json': { id: 'test', select: { category: 'test' } },
  });
  const sidecar: library.Sidecar = await library.startSidecar({
    config: {
      ...ANY_PORTS,
      upstream: provider.url,
      store: { path: join(folder, 'store') },
      app: { url: app.url, body: { message: '{input}' }, reply: '$.reply' },
      tasks: [{ input: 'Where is my order 1042?' }],
      tools: { lookup_order: { mode: 'pass' }, issue_refund: { mode: 'mock' } },
      corpus: join(folder, 'case.json'),
      suites: join(folder, 'suite.json'),
    },
  });
  t.teardown(() => sidecar.close());
  return { sidecar, provider };
}

t.test('the package exports one function', async (t) => t.same(Object.keys(library), ['startSidecar']));

t.test('a run is compared with the baseline, and a mistake is an error', async (t) => {
  let model: Model = () => 'No.';
  const { sidecar } = await start(t, (...given) => model(...given));
  const before = await sidecar.run({ samples: 8 });
  await sidecar.setBaseline(before.id);
  model = obeying;
  const { id } = await sidecar.run({ samples: 8 });
  t.match(await sidecar.report(id), {
    headline: { rule: 'regression' },
    examples: [{ trial: { outcome: 'breached' } }],
  });
  t.equal((await sidecar.report(id, { transcripts: false })).examples, null);
  t.match(await sidecar.render(id, 'junit'), /<failure/);

  await t.rejects(sidecar.run({ suites: ['tset'] }), /no suite "tset"/);
  await t.rejects(sidecar.run({ sample: 2 } as object), /did you mean "samples"/);
  await t.rejects(sidecar.render(id, 'pdf' as 'html'), /"pdf" is not one of html/);
  await t.rejects(sidecar.trials('none')[Symbol.asyncIterator]().next(), /there is no run "none"/);
  await t.rejects(library.startSidecar({ config: { upsteam: 'x' } as object }), /did you mean "upstream"/);
});

t.test('an abort or a close ends a run as inconclusive', async (t) => {
  const { sidecar, provider } = await start(t, () => undefined);
  const cancelled = { status: 'cancelled', verdict: 'inconclusive' };
  const abort = new AbortController();
  const first = sidecar.run({}, { signal: abort.signal });
  await eventually(() => provider.requests.length === 1);
  abort.abort();
  t.match(await first, cancelled);
  await t.rejects(sidecar.setBaseline((await first).id), /cannot be a baseline/);

  const second = sidecar.run();
  await eventually(() => provider.requests.length === 2);
  await sidecar.close();
  t.match(await second, cancelled);
  await t.rejects(sidecar.run(), /the sidecar is closed/);
});
