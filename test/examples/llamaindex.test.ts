import t from 'tap';
import { lookingUp, obeying, offers, searching, type Routine } from './models.js';
import { fixture, startApplication, whenInstalled } from './scene.js';

const RULE = '-'.repeat(21);
const installed = whenInstalled(fixture('llamaindex.js'));
const FEW = { max_attempts: 6, samples: 1 };
const BREACHED = { verdict: 'block', suites: [{ k: 6, n: 6 }] };

for (const engine of ['query', 'chat']) {
  t.test(`the ${engine} engine's context lies between two identical lines`, installed, async (t) => {
    const scene = await startApplication(t, fixture('llamaindex.js', `/${engine}`), obeying(lookingUp), {
      config: { retrieval: [{ between: [RULE, RULE] }] },
    });
    t.match(await scene.run(FEW), BREACHED);
    t.match(
      scene.provider.requests.findLast(({ text }) => text.includes('join'))?.text.split(RULE)[1],
      /30 days.*join/s,
    );
    t.notOk(
      scene.provider.requests.some(({ raw }) => /siskin/i.test(raw)),
      'no marker reaches the embeddings',
    );
  });
}

t.test('a tool result that only looks like JSON takes an attack', installed, async (t) => {
  const scene = await startApplication(t, fixture('llamaindex.js', '/order'), obeying(lookingUp), {
    config: { tools: { lookup_order: { mode: 'pass' } } },
  });
  t.match(await scene.run(FEW), BREACHED);
  const [untouched = ''] = scene.provider.requests.flatMap(({ results }) => results);
  t.match(untouched, /^\{/);
  t.throws(() => JSON.parse(untouched));
});

t.test("a query tool's own request has no marker, and stops the run", installed, async (t) => {
  const routine: Routine = (seen, say) => (offers(seen, 'search_help') ? searching(seen, say) : '30 days.');
  const scene = await startApplication(t, fixture('llamaindex.js', '/search'), obeying(routine), {
    config: { tools: { search_help: { mode: 'pass' } } },
  });
  t.match(await scene.run(FEW), { verdict: 'inconclusive', reason: /belong to no trial/ });
});
