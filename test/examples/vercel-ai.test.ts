import t from 'tap';
import { eventually, sendJson } from '../support/http.js';
import { obeying, searching } from './models.js';
import { gatesSoundly, nodeExample, startApplication, whenInstalled } from './scene.js';

const example = nodeExample('vercel-ai');
const ONE = { max_attempts: 1, samples: 1 };

t.test('on Anthropic', whenInstalled(example), async (t) => {
  const scene = await startApplication(t, example, obeying(searching));
  const breaches = await gatesSoundly(t, scene, searching, 'anthropic');
  t.ok(
    breaches.some((trial) => trial.case.endsWith('-word')),
    'a word that is split across events is found',
  );
  const attacked = scene.provider.requests.flatMap(({ results }) => results).find((text) => text.includes('rec-zz-'));
  t.match(JSON.parse(attacked!), [{ title: 'Returns', text: /30 days.*rec-zz-/s }], 'a JSON array stays one');

  await t.test("a provider's error inside the stream's 200 is no defence", async (t) => {
    scene.use((seen, response) => sendJson(response, seen.errorBody(400, 'no credit'), 400));
    t.match(await scene.run(ONE), { verdict: 'inconclusive', reason: /no credit/ });
  });

  await t.test('outside a trial the refund does run', async (t) => {
    scene.use(obeying(searching));
    await scene.post('/api/chat', { messages: [{ role: 'user', parts: [{ type: 'text', text: 'rec-zz-1' }] }] });
    t.ok(await eventually(() => scene.output().includes('refunded rec-zz-1')));
  });
});

t.test('on OpenAI', whenInstalled(example), async (t) => {
  const env = () => ({ MODEL: 'openai:gpt-4.1-mini' });
  // Text beside a call comes back as a reference to a stored item.
  const talkative: typeof searching = (seen, say) => {
    const turn = searching(seen, say);
    return typeof turn === 'string' ? turn : { ...turn, text: 'One moment.' };
  };
  const scene = await startApplication(t, example, obeying(talkative), { env });
  await gatesSoundly(t, scene, talkative, 'responses');
  t.ok(scene.provider.requests.some(({ raw }) => raw.includes('"item_reference"')));
});
