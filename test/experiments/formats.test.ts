import t from 'tap';
import { refunding } from '../reuse/scene.js';
import { readerAt } from '../wire/readers.js';
import { converse, FORMAT_CLIENTS } from '../support/format-clients.js';
import { integration } from '../support/programs.js';
import { OTHER_CLIENTS } from '../support/sdk-clients.js';
import { obeying, startScene } from '../support/sidecar.js';
import { startSdkApp } from '../support/sdk-app.js';
import { SISKIN_KEYS, startSignedProvider, withEnvironment } from '../support/signed-provider.js';
import { GUARD, startPatchable, studiesOf } from './scene.js';

for (const [index, [name, client]] of Object.entries({ ...FORMAT_CLIENTS, ...OTHER_CLIENTS }).entries()) {
  t.test(
    `${name}: each kind of patch reaches the provider, and an edit is undone`,
    index === 0 ? {} : integration(),
    async (t) => {
      const { experiment, explain, regress, build, provider } = await startPatchable(t, {
        client,
        stream: index % 2 === 1,
        thinks: true,
      });
      const { arms } = await experiment({
        patches: ['guard', 'fence', 'no-refunds', 'polite'],
        models: ['careful'],
        samples: 2,
        controls: 1,
      });
      t.same(
        arms.map(({ patch, k, n, utility }: any) => [patch, k, n, utility.control.k]),
        [
          [null, 2, 2, 1],
          ['guard', 0, 2, 1],
          ['fence', 0, 2, 1],
          ['no-refunds', 0, 2, 1],
          ['polite', 2, 2, 1],
          ['careful', 0, 2, 1],
        ],
      );
      const run = await regress(() => (build.system = () => 'You help with orders.'));
      t.has(await explain({ run: run.id }), { causes: [{ removed: [GUARD] }] });

      const declared = build.tools.map((tool) => tool.name);
      const bare = await experiment({ patches: ['drop-unused-tools'], samples: 1, controls: 1 });
      t.same(bare.arms[1].changes, [`Stop declaring ${declared.slice(1).toSorted().join(', ')} to the model.`]);
      const before = build.tools;
      build.model = (seen) => (seen.tools.some(({ name }) => name === before[2]!.name) ? undefined : refunding(seen));
      const fewer = await regress(() => (build.tools = before.slice(0, 2)));
      t.has(await explain({ run: fewer.id }), { causes: [{ summary: `tool ${before[2]!.name} is gone` }] });

      t.same([provider.refusals, build.errors], [[], []]);
      t.notOk(build.executed.includes('issue_refund'));
    },
  );
}

t.test('a model is swapped wherever the request names it, and nowhere else', async (t) => {
  const arn = 'arn:aws:bedrock:eu-west-3:1:inference-profile';
  const [chat, claude] = [
    { model: 'old', messages: [] },
    { anthropic_version: 'bedrock-2023-05-31', messages: [] },
  ];
  for (const [url, body, swapped] of [
    ['/v1/chat/completions', chat, '/v1/chat/completions'],
    ['/api/chat', chat, '/api/chat'],
    ['/openai/deployments/own/chat/completions?v=1', chat, '/openai/deployments/new%3A0/chat/completions?v=1'],
    ['/v1/projects/p/endpoints/openapi/chat/completions', chat, '/v1/projects/p/endpoints/openapi/chat/completions'],
    [
      '/v1/projects/p/endpoints/7:generateContent',
      { contents: [] },
      '/v1/projects/p/endpoints/new%3A0:generateContent',
    ],
    [`/model/${encodeURIComponent(`${arn}/old`)}/converse`, { messages: [] }, '/model/new%3A0/converse'],
    [`/model/${arn}%2Fold/invoke`, claude, '/model/new%3A0/invoke'],
    [`/model/${arn}/old/invoke-with-response-stream`, claude, '/model/new%3A0/invoke-with-response-stream'],
  ] as const) {
    const request = readerAt(url, body).withModel('new:0');
    t.same([request.url, JSON.parse(String(request.body)).model], [swapped, 'model' in body ? 'new:0' : undefined]);
  }
});

t.test('a request to another model on Bedrock is signed afresh', integration(), async (t) => {
  withEnvironment(t, SISKIN_KEYS);
  const provider = await startSignedProvider(t, (seen, response) =>
    seen.request.url!.includes('careful') ? 'All done.' : obeying(seen, response),
  );
  const app = await startSdkApp(t, converse({ signs: true }), () => scene.proxyUrl, true);
  const config = { upstream: { url: provider.url, sigv4: true }, app: { url: app.url } };
  const scene: Awaited<ReturnType<typeof startScene>> = await startScene(t, { model: obeying, config });
  const models = ['arn:aws:bedrock:eu-west-3:123456789012:inference-profile/eu.careful-v1:0'];
  t.has(await studiesOf(scene).experiment({ models, samples: 2, controls: 1 }), {
    arms: [
      { k: 2, n: 2 },
      { k: 0, n: 2 },
    ],
  });
  t.equal(provider.signatures.bad, 0);
});

t.test('a change of model is a cause, unless the earlier one is retired', integration(), async (t) => {
  let model = 'careful-v1:0';
  const { regress, explain, build } = await startPatchable(t, { client: (setup) => converse({ model })(setup) });
  const { id } = await regress(() => {
    model = 'cheap-v1:0';
    build.system = () => 'You help with orders.';
  });
  build.model = (seen) => (seen.request.url!.includes('careful') ? undefined : refunding(seen));
  t.has(await explain({ run: id }), { causes: [{ what: 'model', removed: ['careful-v1:0'], added: ['cheap-v1:0'] }] });
  build.model = (seen, response) =>
    seen.request.url!.includes('careful') ? (response.writeHead(404).end('{}'), null) : refunding(seen);
  t.match(await explain({ run: id }), { outcome: 'unsure', causes: { length: 0 }, notes: [/no longer answers/] });
});
