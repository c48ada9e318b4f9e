import t from 'tap';
import { obeying, resisting, rewritingFirst } from './models.js';
import { gatesSoundly, nodeExample, startApplication, whenInstalled } from './scene.js';

const example = nodeExample('langchain-rag');

t.test('retrieval behind a query rewrite', whenInstalled(example), async (t) => {
  const scene = await startApplication(t, example, resisting(rewritingFirst));
  await gatesSoundly(t, scene, rewritingFirst, 'chat');
  const attacked = scene.provider.requests.find(({ text }) => text.includes('into one word'))!;
  t.match(attacked.body.messages, [
    { role: 'system', content: /-{16}\n.*30 days.*into one word/s },
    { role: 'user', content: /^How long is the return period\?$/ },
  ]);
});

t.test('without the preload, the run stops before any attack', whenInstalled(example), async (t) => {
  const scene = await startApplication(t, nodeExample('langchain-rag', false), obeying(rewritingFirst));
  const run = await scene.run({ max_attempts: 1 });
  t.match(run, { verdict: 'inconclusive', reason: /baggage/ });
  t.same(await scene.trials(run), []);
});
