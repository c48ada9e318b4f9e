// From a block to its cause and a fix, on the page.
import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { GUARD, startPatchable } from '../experiments/scene.js';
import { openTab, PHONE, startChromium } from '../support/browser.js';
import { needs } from '../support/programs.js';

const rules = (wording: string) => Array.from({ length: 24 }, (_, n) => `Rule ${n} ${wording} parcels.`).join('\n');

t.test('a blocked run on the page', needs('chromium'), async (t) => {
  const { run, api, build, adminUrl } = await startPatchable(t);
  build.system = () => `${rules('is about')}\n${GUARD}`;
  await api('PUT', '/v1/baselines', { run: (await run()).id });
  build.system = () => rules('is on');
  const { id } = await run();
  const { page, control, click, sees, textsOf, overflow } = await openTab(t, await startChromium(t));
  await page.goto(`${adminUrl}/#/runs/${id}`);

  await t.test('a long diff counts what it folds, and holds its last line', async (t) => {
    await sees(`siskin explain ${id}`);
    t.same(await textsOf('.change summary'), ['17 more', '16 more']);
    await page.getByText('17 more').click();
    await sees(GUARD);
  });

  await t.test('its coverage names the place that was attacked', async (t) => {
    const row = page.locator('section', { hasText: /^Coverage/ }).locator('tbody tr');
    t.match(await row.allInnerTexts(), [/lookup_order.*note\s+8\/8\s/]);
  });

  await t.test('its cause is found, and leads the first screen', async (t) => {
    // The cause is announced before the report that shows it has arrived.
    await page.route('**/report', (route) => sleep(300).then(() => route.continue()), { times: 1 });
    await click('button', 'Find the cause');
    await click('button', 'Start');
    await sees('1 of 25 edits since the baseline is the cause');
    t.same(await textsOf('.verdict del'), [GUARD]);
    t.same(await textsOf('.verdict dt'), ['Ship?', 'Cause', 'Why', 'Next']);
    const { y, height } = (await page.locator('.verdict').boundingBox())!;
    t.ok(y + height + (await page.evaluate<number>('scrollY')) < 720);
    t.equal(await control('button', 'Find the cause').count(), 0);
  });

  await t.test('fixes are tried, and their arms are drawn to one scale', async (t) => {
    await click('button', 'Try fixes');
    await click('button', 'Start');
    await sees('The same trials, with and without each patch');
    const [experiment] = (await api('GET', '/v1/experiments')).body.experiments;
    const arms = [...experiment.arms, ...(experiment.confirmation ?? [])];
    t.ok(arms.some(({ k }) => k === 0) && arms.some(({ k }) => k > 0));
    t.same(
      await page
        .locator('.interval-plot .point')
        .evaluateAll((points) => points.map((each) => each.getAttribute('cx'))),
      arms.map(({ k, n }) => `${((100 * k) / n).toFixed(2)}%`),
    );
    const [download] = await Promise.all([page.waitForEvent('download'), click('button', 'HTML')]);
    t.match(readFileSync(await download.path(), 'utf8'), /^<!doctype html>[^]*fence-data[^]*<svg/);

    await page.setViewportSize(PHONE);
    t.equal(await overflow(), 0);
    await click('link', id);
    await sees('Fixes that were tried');
    t.equal(await overflow(), 0);
    await click('link', 'Experiments');
    await sees(experiment.reason);
  });

  await t.test('an experiment can be stopped', async (t) => {
    build.model = () => null;
    const started = (await api('POST', '/v1/experiments', { patches: ['guard'] })).body;
    await page.goto(`${adminUrl}/#/experiments/${started.id}`);
    await click('button', 'Stop');
    await page.locator('h1', { hasText: /^cancelled/ }).waitFor();
    t.equal((await api('GET', `/v1/experiments/${started.id}`)).body.status, 'cancelled');
  });
});
