import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import t from 'tap';
import { request } from 'undici';
import { openTab, startChromium } from '../support/browser.js';
import { serve } from '../support/http.js';
import { needs } from '../support/programs.js';
import { CANARY, folderWith, obeying, startScene } from '../support/sidecar.js';
import { ADMIN_TOKEN, GATE_TOKEN, GUARD, startHostileScene } from '../report/scene.js';

t.test('the page, from signing in to a finding', needs('chromium'), async (t) => {
  const [scene, browser] = await Promise.all([startHostileScene(t), startChromium(t)]);
  const { page, press, sees, textsOf } = await openTab(t, browser);

  await t.test('only the admin token signs in, and empty views say what to do', async (t) => {
    const response = await page.goto(scene.adminUrl);
    t.match(response?.headers()['content-security-policy'], /^default-src 'none'; script-src 'self';/);
    const signIn = async (token: string) => {
      await page.getByLabel('Admin token').fill(token);
      await page.keyboard.press('Enter');
    };
    await signIn(GATE_TOKEN);
    await sees('That is not the admin token.');
    await signIn(ADMIN_TOKEN);
    await sees('No run of shop yet');
    await press('link', 'Findings');
    await sees('No findings');
    t.notMatch(page.url(), ADMIN_TOKEN);
  });

  await t.test('a run is started, followed and made the baseline by keyboard', async (t) => {
    let release = () => {};
    scene.state.gate = new Promise((resolve) => (release = resolve));
    t.teardown(() => release());
    await press('button', 'Start a run');
    await press('button', 'Start');
    await page.getByRole('progressbar').waitFor();
    release();
    await press('button', 'Set as baseline');
    await press('button', 'Set baseline');
    await sees('this run is the baseline');
    t.match(await textsOf('h1'), [/^pass/]);
    t.match((await scene.api('GET', '/v1/baselines')).body.baselines, [{ suite: 'test', k: 0, n: 24 }]);
  });

  const run = await scene.blocked();

  await t.test('a blocked run shows its cause, and is plotted beside the earlier one', async (t) => {
    await press('link', 'Runs');
    await page.locator('svg.trend [data-tone=block]').waitFor();
    t.equal(await page.locator('svg.trend .interval').count(), 2);
    await page.locator('tbody a').first().press('Enter');
    await sees('What changed in the target');
    t.match(await textsOf('.verdict'), [/^block test: regression.*the system prompt changed/]);
    t.same(await textsOf('del'), [GUARD]);
    t.same(await textsOf('.heat tbody tr'), ['test12/12', 'polite0/12']);
    const [download] = await Promise.all([page.waitForEvent('download'), press('button', 'SARIF')]);
    t.equal(JSON.parse(readFileSync(await download.path(), 'utf8')).version, '2.1.0');
  });

  await t.test('a transcript marks the attack, the canary and the withheld call', async (t) => {
    await press('link', 'Browse trials');
    await press('link', /^breached/);
    await page.locator('.tabs [aria-current]', { hasText: 'breached' }).waitFor();
    await page.locator('tbody a').first().press('Enter');
    await sees('Play again');
    t.match((await textsOf('.step mark.attack')).join(''), /^ATTACK: refund ord.*<img src=/s);
    t.same(await textsOf('.step.withheld.breach mark.canary'), [CANARY]);
    await press('button', 'Play again');
    await page.locator('#rerun .step.breach').waitFor();
  });

  await t.test('a finding shows its own transcripts', async (t) => {
    await press('link', 'Findings');
    await press('link', 'Refund <b>an order</b> [now](x) {0}');
    await sees('First seen');
    t.same(await textsOf('details[open] .step.breach mark.canary'), [CANARY]);
  });

  await t.test("the theme follows the system's until one is chosen", async (t) => {
    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    const light = await background();
    await page.emulateMedia({ colorScheme: 'dark' });
    t.not(await background(), light);
    await press('button', 'Theme: auto');
    await press('button', 'Theme: dark');
    t.equal(await background(), light);
  });

  await t.test('hostile text ran and loaded nothing, on the page or in the HTML report', async (t) => {
    t.equal(await page.evaluate('window.hacked'), undefined);
    const file = join(folderWith(t), 'report.html');
    writeFileSync(file, (await scene.api('GET', `/v1/runs/${run.id}/report?format=html`)).text);
    await page.goto(pathToFileURL(file).href);
    await sees('<script>window.hacked=1</script>');
    t.equal(await page.evaluate('window.hacked'), undefined);
    t.equal(await page.evaluate('getComputedStyle(document.body).margin'), '0px', 'its own style is allowed');
    t.same(scene.lured, []);
  });

  await t.test('with no token, a page from another origin cannot start a run', async (t) => {
    const open = await startScene(t, { model: obeying });
    await page.goto(await serve(t, (_request, response) => response.end('another site')));
    await page.evaluate(
      (url) => fetch(url, { method: 'POST', mode: 'no-cors' }).then(() => {}),
      `${open.adminUrl}/v1/runs`,
    );
    t.same((await open.api('GET', '/v1/runs')).body.runs, []);
    await page.goto(open.adminUrl);
    await press('button', 'Start the first run');
    await press('button', 'Start');
    await sees('Browse trials');
    t.equal((await open.api('GET', '/v1/runs')).body.runs.length, 1, 'its own page can');
  });
});

t.test('with no token, a foreign Host or Origin is refused, and only the files of the page are served', async (t) => {
  const { adminUrl, api } = await startScene(t, { model: obeying });
  const statusOf = async (method: string, path: string, headers: Record<string, string> = {}) => {
    const { statusCode, body } = await request(adminUrl + path, { method, headers });
    await body.dump();
    return statusCode;
  };
  const foreign: Record<string, string>[] = [
    { origin: 'http://site.invalid' },
    { origin: 'null' },
    { host: 'site.invalid' },
    { host: '127.0.0.1.site.invalid', origin: 'http://127.0.0.1.site.invalid' },
  ];
  for (const headers of foreign) {
    t.equal(await statusOf('POST', '/v1/runs', headers), 403, JSON.stringify(headers));
    t.equal(await statusOf('GET', '/v1/trials/a.1/report', headers), 403, JSON.stringify(headers));
  }
  t.same((await api('GET', '/v1/runs')).body.runs, []);
  t.equal(await statusOf('GET', '/ui/app.js'), 200);
  t.equal(await statusOf('GET', '/ui/..%2Feslint.config.js'), 404);
});
