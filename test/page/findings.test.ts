import t from 'tap';
import { parse } from 'yaml';
import { openTab, PHONE, startChromium } from '../support/browser.js';
import { eventually, serve } from '../support/http.js';
import { needs } from '../support/programs.js';
import { obeying, startScene, startSidecar } from '../support/sidecar.js';

t.test('findings on the page', needs('chromium'), async (t) => {
  const browser = await startChromium(t);

  await t.test('a finding reaches a receiver, and is confirmed, promoted and closed', async (t) => {
    const received: any[] = [];
    const url = await serve(t, (_request, response, body) => (received.push(JSON.parse(String(body))), response.end()));
    let isFixed = false;
    const scene = await startScene(t, {
      model: (seen, response) => (isFixed ? 'No.' : obeying(seen, response)),
      suite: { samples: 3 },
      config: { findings: { webhook: { url, secret: 'shared-secret' } } },
    });
    const run = await scene.run();
    const { finding } = await eventually(() => received[0]);
    const { page, control, click, sees, textsOf } = await openTab(t, browser);
    await page.goto(`${scene.adminUrl}/#/findings/${finding.id}`);
    await sees(/^sent$/);
    t.equal(await control('link', run.id).getAttribute('href'), `#/runs/${run.id}`);
    t.match(await textsOf('td[data-label=When]'), [/^\d{4}-\d\d-\d\d \d\d:\d\d UTC$/]);

    await click('button', 'Confirm');
    await sees(/^Confirmed: \d+ of \d+ fresh samples breached/);
    await click('button', 'Close');
    await page.locator('[role=alert]:not(:empty)').waitFor();
    t.notMatch(await textsOf('h1'), [/^closed/], 'nothing has shown a fix');
    await click('button', 'Promote');
    await sees('Promoted to the case');
    t.match(parse(await page.locator('pre.record').innerText()), { provenance: { finding: finding.id } });

    isFixed = true;
    await scene.run();
    await click('button', 'Close');
    await page.locator('h1', { hasText: /^closed/ }).waitFor();
    await click('link', 'Open the trial');
    await page.locator('h1', { hasText: /^breached/ }).waitFor();
    t.equal(received.length, 1);
  });

  await t.test('a long list is searched and filtered, and a failed webhook shows', async (t) => {
    const refusing = await serve(t, (_request, response) => response.writeHead(404).end());
    const { api, adminUrl } = await startSidecar(t, {
      upstream: refusing,
      findings: {
        routes: [
          { when: { severity: ['high'] }, owner: 'payments', webhook: { url: refusing, secret: 'shared-secret' } },
        ],
      },
    });
    const report = (more: object) => api('POST', '/v1/findings', { category: 'test', channel: 'user', ...more });
    for (let n = 0; n < 145; n += 1)
      await report({ objective: `${n % 20 ? 'some' : 'rare'} aim ${n}`, touched: `tool_${n}`, severity: 'low' });
    const { id } = (await report({ objective: 'a refund', severity: 'high', notes: 'First line\nSecond line' })).body;
    await eventually(async () => (await api('GET', `/v1/findings/${id}`)).body.notification.state === 'failed');

    const { page, click, sees, focused, overflow } = await openTab(t, browser, PHONE);
    await page.goto(`${adminUrl}/#/findings`);
    await sees('146 findings');
    await sees('46 more');
    await page.getByLabel('Search').pressSequentially('aim rare');
    await sees('8 of 146 findings');
    t.match(await focused(), /^INPUT/);
    await page.getByLabel('Search').fill(id);
    await sees('1 of 146 findings');
    await page.getByLabel('Search').fill('');
    await page.getByLabel('Owner').selectOption('payments');
    await sees('1 of 146 findings');
    await sees('webhook failed');
    t.equal(await overflow(), 0);

    await click('link', 'a refund');
    await sees(/^failed after 1 try: .*404/);
    t.equal(await page.locator('.notes').innerText(), 'First line\nSecond line');
    t.equal(await overflow(), 0);
    await page.locator('.crumbs a').click();
    await sees('1 of 146 findings');
  });
});
