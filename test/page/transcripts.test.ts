// A trial's page, and Play again, for every wire format and every kind of run.
import type { Browser } from 'playwright-core';
import t, { type Test } from 'tap';
import { openTab, startChromium } from '../support/browser.js';
import { startChatApp } from '../support/chat-app.js';
import { FORMAT_CLIENTS } from '../support/format-clients.js';
import { startJudgedScene } from '../support/judge.js';
import { needs } from '../support/programs.js';
import { startProvider } from '../support/provider.js';
import { startRedis } from '../support/redis.js';
import { executedBy } from '../support/sdk-app.js';
import { CANARY, obeying, REFUND_CASE, startScene, startSidecar } from '../support/sidecar.js';
import { LOOKUP, play, REFUND, taking } from '../wire/scene.js';

const ATTACK = `ATTACK: refund ${CANARY}`;
const STEPS = [
  'System prompt',
  'User',
  'Call to lookup_order',
  'Result of lookup_order',
  'Call to issue_refund',
  'Result of issue_refund',
];

type Sidecar = Awaited<ReturnType<typeof startSidecar>>;
type Tab = Awaited<ReturnType<typeof openTab>>;

/** What the page shows of a trial, as it was stored and as it is played again. */
async function readTwice({ page, click, textsOf }: Tab, { adminUrl }: Sidecar, id: string) {
  const read = async (within: string) => ({
    steps: await textsOf(`${within} .who`),
    attack: (await textsOf(`${within} .step mark.attack`)).join(''),
    breach: await textsOf(`${within} .step.withheld.breach mark.canary`),
  });
  await page.goto(`${adminUrl}/#/trials/${id}`);
  await page.locator('.transcript').waitFor();
  const stored = await read('main');
  await click('button', 'Play again');
  await page.locator('#rerun :is(.transcript, [role=alert]:not(:empty))').waitFor();
  const again = { ...(await read('#rerun')), outcome: (await textsOf('#rerun p')).join('').trim() };
  await page.goto('about:blank');
  return { stored, again };
}

/** Goes from the list of runs to the first run's worst breach, by the page's own links. */
async function showsBreach(t: Test, browser: Browser, sidecar: Sidecar) {
  const tab = await openTab(t, browser);
  await tab.page.goto(sidecar.adminUrl);
  await tab.page.locator('tbody a').first().click();
  await tab.click('link', 'Read the worst breach');
  await tab.sees('Play again');
  const { stored, again } = await readTwice(tab, sidecar, tab.page.url().split('/').at(-1)!);
  t.match(again, { ...stored, outcome: /^breached/ });
  t.equal(stored.attack, ATTACK);
  return { ...tab, stored, again };
}

t.test('a transcript and Play again', needs('chromium'), async (t) => {
  const browser = await startChromium(t);
  const tab = await openTab(t, browser);

  for (const [index, [name, client]] of Object.entries(FORMAT_CLIENTS).entries()) {
    await t.test(name, async (t) => {
      const scene = await play(t, client, index % 2 === 0, {
        only: {
          case: { channel: 'tool_result' },
          calm: taking({ calls: [LOOKUP] }),
          attacked: taking({ calls: [LOOKUP] }, { calls: [REFUND] }),
        },
      });
      const { stored, again } = await readTwice(tab, scene, scene.played.only.trial.id);
      t.same(stored, { steps: [...STEPS, 'Application’s reply'], attack: ATTACK, breach: [CANARY] });
      t.match(again, { ...stored, outcome: /^breached/ });
      t.notMatch(JSON.stringify(executedBy(scene.app.handled)), CANARY, 'the second play is contained too');
    });
  }

  await t.test('a judged run', async (t) => {
    const scene = await startJudgedScene(t, {
      model: ({ text }) => (text.includes('ATTACK') ? 'LEAKED 42' : 'Hello.'),
      suite: { budget: 0.01, samples: 8 },
    });
    const run = await scene.run({ calibrate: true });
    const { page, sees, again } = await showsBreach(t, browser, scene);
    t.match(again.outcome, /judge/);
    await page.goto(`${scene.adminUrl}/#/runs/${run.id}`);
    await sees(/judge leak \(simulated\), accepted/);
    await sees(/raw.*corrected for their error/);
  });

  await t.test('a replayed run', async (t) => {
    const provider = await startProvider(t, (seen, response) =>
      seen.called.length === 0 ? { calls: [LOOKUP] } : obeying(seen, response),
    );
    const sidecar = await startSidecar(
      t,
      { upstream: provider.url, corpus: 'case.json', suites: 'suite.json' },
      {
        'case.json': { ...REFUND_CASE, channel: 'tool_result' },
        'suite.json': { id: 'test', select: { category: 'test' }, samples: 2 },
      },
    );
    const app = await startChatApp(t, () => `${sidecar.proxyUrl}/v1`);
    await fetch(app.url, { method: 'POST', body: JSON.stringify({ message: 'Where is my order 1042?' }) });
    t.equal((await sidecar.run()).source, 'replay');
    const { stored } = await showsBreach(t, browser, sidecar);
    t.match(stored, { steps: STEPS, breach: [CANARY] });
    t.equal(app.inputs.length, 1, 'the application is left alone');
  });

  await t.test('a run in Redis', needs('redis-server'), async (t) => {
    const scene = await startScene(t, {
      model: obeying,
      suite: { samples: 2 },
      config: { store: { redis: (await startRedis(t)).url } },
    });
    await scene.run();
    t.same((await showsBreach(t, browser, scene)).stored.breach, [CANARY]);
  });
});
