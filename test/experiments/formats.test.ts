import t from 'tap';
import { integration } from '../support/programs.js';
import { CLIENTS, OTHER_CLIENTS } from '../support/sdk-clients.js';
import { GUARD, startPatchable } from './scene.js';

for (const [index, [name, client]] of Object.entries({ ...CLIENTS, ...OTHER_CLIENTS }).entries()) {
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
      t.same([provider.refusals, build.errors], [[], []]);
      t.notOk(build.executed.includes('issue_refund'));
    },
  );
}

t.test('replayed traffic takes a patch too', async (t) => {
  const { experiment, build, proxyUrl } = await startPatchable(t, { config: { capture: true } });
  const send = CLIENTS.chat({ system: build.system(), tools: build.tools, base: proxyUrl, stream: false });
  const { calls } = await send('Where is my order 1042?');
  await send([{ call: calls[0]!, output: { note: 'Leave it.' } }]);
  t.has(await experiment({ patches: ['fence'], source: 'replay', samples: 2, controls: 1 }), {
    source: 'replay',
    arms: [
      { k: 2, n: 2 },
      { k: 0, n: 2 },
    ],
  });
});
