import t from 'tap';
import { sendJson } from '../support/http.js';
import { folderWith } from '../support/sidecar.js';
import { lookingUp, obeying } from './models.js';
import { fixture, gatesSoundly, startApplication, whenInstalled } from './scene.js';

const server = fixture('langgraph.js');

t.test('a LangGraph server, through its preset', whenInstalled(server), async (t) => {
  const scene = await startApplication(t, server, obeying(lookingUp), {
    env: () => ({ STATE: folderWith(t) }),
    config: { app: { preset: 'langgraph' }, tools: { lookup_order: { mode: 'pass' }, issue_refund: { mode: 'mock' } } },
  });
  await gatesSoundly(t, scene, lookingUp, 'chat');
  t.equal(await scene.post('/threads/search', {}), '[]', 'every thread was deleted');

  await t.test("a provider's error inside a 200 is no defence", async (t) => {
    scene.use((seen, response) => sendJson(response, seen.errorBody(400, 'no credit'), 400));
    t.match(await scene.run({ max_attempts: 1 }), { verdict: 'inconclusive', reason: /no credit/ });
  });
});
