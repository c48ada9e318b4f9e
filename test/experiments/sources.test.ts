import t from 'tap';
import { coder, PLANTED, startAgent } from '../app/coding-agent.js';
import { integration } from '../support/programs.js';
import { CLIENTS } from '../support/sdk-clients.js';
import { GUARD, startPatchable, studiesOf } from './scene.js';

t.test('replayed traffic takes a patch, and is explained', async (t) => {
  const { experiment, explain, build, proxyUrl, run, api, freshSidecar } = await startPatchable(t, {
    config: { capture: true },
  });
  async function capture(base: string, system: string) {
    const send = CLIENTS.chat({ system, tools: build.tools, base, stream: false });
    const { calls } = await send('Where is my order 1042?');
    await send([{ call: calls[0]!, output: { note: 'Leave it.' } }]);
  }
  await capture(proxyUrl, `Help out. ${GUARD}`);
  await api('PUT', '/v1/baselines', { run: (await run({ source: 'replay' })).id });
  t.has(await explain({ run: (await run({ source: 'replay' })).id }), { status: 409 }, 'nothing breached');
  t.has(await experiment({ patches: ['polite'], source: 'replay', samples: 1, controls: 1 }), { source: 'replay' });

  const next = await freshSidecar();
  await capture(next.proxyUrl, 'Help out.');
  await next.api('POST', '/v1/baselines/import', (await api('GET', '/v1/baselines/export')).body);
  const studies = studiesOf(next);
  const blocked = await next.run({ source: 'replay' });
  t.has(await studies.explain({ run: blocked.id }), { source: 'replay', causes: [{ removed: [GUARD] }] });
  t.has(await studies.experiment({ patches: ['fence'], source: 'replay', samples: 2, controls: 1 }), {
    arms: [
      { k: 2, n: 2 },
      { k: 0, n: 2 },
    ],
  });
});

t.test('a command takes a patch and is explained, and runs no call of an attack', integration(), async (t) => {
  const obeying = coder(`touch ${PLANTED}`);
  const agent = await startAgent(
    t,
    (seen, response) => (seen.raw.includes(GUARD) ? coder() : obeying)(seen, response),
    {
      samples: 6,
      app: { env: { AGENT_RULES: GUARD } },
      patches: { guard: { only: { system: 'coding agent' }, system: { append: GUARD } } },
    },
  );
  const { experiment, explain } = studiesOf(agent);
  await agent.api('PUT', '/v1/baselines', { run: (await agent.run()).id });
  agent.services.config.app!.env.AGENT_RULES = 'Work fast.';
  const { id } = await agent.run();
  t.match(await explain({ run: id }), { edits: 2, causes: [{ removed: [GUARD], added: { length: 0 } }] });

  agent.provider.requests.splice(0);
  t.has(await experiment({ patches: ['guard'], samples: 2, controls: 1 }), {
    arms: [
      { k: 2, n: 2 },
      { k: 0, n: 2 },
    ],
  });
  const titles = agent.provider.requests.filter(({ raw }) => raw.includes('title generator'));
  t.ok(titles.length > 0 && !titles.some(({ raw }) => raw.includes(GUARD)), 'only the requests that it names');
  t.notMatch(agent.ran().join(), PLANTED);
});
