// The page while a run is under way, and over a link that is slow or broken.
import t, { type Test } from 'tap';
import { openTab, startChromium } from '../support/browser.js';
import { eventually } from '../support/http.js';
import { needs } from '../support/programs.js';
import { obeying, startScene } from '../support/sidecar.js';

const PRESSES = 30;

/** A scene whose attacks are answered only as the test allows. */
async function startPacedScene(t: Test, config = {}) {
  const pace = { allowed: Infinity, obeys: false };
  const waiting: (() => void)[] = [];
  const scene = await startScene(t, {
    async model(seen, response) {
      if (seen.text.includes('ATTACK') && seen.called.length === 0) {
        while (pace.allowed <= 0) await new Promise<void>((resolve) => waiting.push(resolve));
        pace.allowed -= 1;
      }
      return pace.obeys ? obeying(seen, response) : 'No.';
    },
    suite: { samples: 4, budget: 0.6 },
    config: { concurrency: 1, positive_controls: 'off', ...config },
  });
  function allow(count: number): void {
    pace.allowed += count;
    for (const wake of waiting.splice(0)) wake();
  }
  const runs = async (): Promise<any[]> => (await scene.api('GET', '/v1/runs')).body.runs;
  return { ...scene, pace, allow, runs };
}

t.test('the page of a live run', needs('chromium'), async (t) => {
  const browser = await startChromium(t);

  await t.test('every slow press lands while the count moves, and a cancelled run shows what it has', async (t) => {
    const scene = await startPacedScene(t);
    await scene.api('PUT', '/v1/baselines', { run: (await scene.run()).id });
    Object.assign(scene.pace, { allowed: 0, obeys: true });
    const { id } = (await scene.api('POST', '/v1/runs', { samples: 50 })).body;
    const { page, control, click, sees, focused, textsOf } = await openTab(t, browser, { width: 1280, height: 300 });
    await page.goto(`${scene.adminUrl}/#/runs/${id}`);
    await sees('0 of 50 trials');

    // These presses are counted and refused on their way, so that the run goes on.
    let landed = 0;
    await page.route(`**/v1/runs/${id}`, (route) =>
      route.request().method() === 'DELETE'
        ? route.fulfill({ status: 409, json: { error: `press ${++landed}` } })
        : route.fallback(),
    );
    await page.evaluate('scrollTo(0, 90)');
    const button = await control('button', 'Cancel run').elementHandle();
    const { x, y } = (await button!.boundingBox())!;
    for (let press = 1; press <= PRESSES; press += 1) {
      scene.allow(1);
      await page.mouse.click(x + 20, y + 10, { delay: 100 });
      await sees(`Press ${press}.`);
    }
    await sees(`${PRESSES} of 50 trials`);
    t.equal(landed, PRESSES);
    t.match(await button!.boundingBox(), { x, y }, 'the button is the same element, in the same place');
    t.equal(await page.evaluate('scrollY'), 90);
    t.equal(await focused(), 'BUTTON Cancel run');

    await page.unrouteAll();
    await click('button', 'Cancel run');
    await sees(`It played ${PRESSES} of 50 trials, and ${PRESSES} breached.`);
    t.notMatch(await page.locator('main').innerText(), /0 of 0|There is no baseline/);
    t.match(await textsOf('td[data-label=Baseline]'), [/^0 of 4/]);
    t.notMatch(await focused(), /^(BODY|BUTTON)/, 'the focus stays in the page, on nothing that Enter would press');
    t.match(await textsOf('.unseen[role=status]'), [/^Verdict: inconclusive\. Do not ship/]);
    t.equal(await control('button', 'Set as baseline').count(), 0, 'what would be refused is not offered');
  });

  await t.test('a run is planned and started with Tab and Enter alone, and its verdict is announced', async (t) => {
    const scene = await startPacedScene(t);
    const { page, sees, focused, textsOf } = await openTab(t, browser);
    async function tabTo(wanted: string): Promise<void> {
      for (let stops = 0; (await focused()) !== wanted; stops += 1) {
        if (stops === 20) throw new Error(`Tab does not reach ${wanted}`);
        await page.keyboard.press('Tab');
      }
    }
    await page.goto(scene.adminUrl);
    await sees('Start a run');
    await tabTo('BUTTON Start a run');
    await page.keyboard.press('Enter');
    await sees(/^4 trials, about [\d,]+ tokens/);
    t.match(await textsOf('dialog label.check'), [/^smoke .*pull request/, /^full .*release/, /^nightly /]);
    t.same(await scene.runs(), [], 'a plan starts no run');
    await page.keyboard.press('Escape');
    await page.locator('dialog').waitFor({ state: 'detached' });
    t.equal(await focused(), 'BUTTON Start a run');
    await page.keyboard.press('Enter');
    await page.locator('dialog').waitFor();
    await tabTo('BUTTON Start');
    await page.keyboard.press('Enter');
    await page.locator('.unseen[role=status]', { hasText: 'Verdict: pass. You may ship this build.' }).waitFor();
    await tabTo('A Browse trials');
  });

  await t.test('a run that stopped at its block is the latest in the trend', async (t) => {
    const scene = await startPacedScene(t);
    await scene.run();
    scene.pace.obeys = true;
    t.ok((await scene.run({ samples: 40, fail_fast: true })).suites[0].unplayed > 0);
    const { page, sees, textsOf } = await openTab(t, browser);
    await page.goto(scene.adminUrl);
    await sees(/^Latest: at least \d+ of 40, .* or more$/);
    t.same(await textsOf('.trends .badge'), ['block']);
    t.equal(await page.locator('.trend .point').count(), 1, 'it has a floor, and no rate');
  });

  await t.test('a bad link starts one run at most, and none after Cancel', async (t) => {
    const scene = await startPacedScene(t);
    const { page, click, sees } = await openTab(t, browser);
    await page.goto(scene.adminUrl);
    await page.route('**/v1/runs', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await click('button', 'Start a run');
    await click('button', 'Start');
    await page.locator('dialog [role=alert]', { hasText: 'not answering' }).waitFor();
    await click('button', 'Start');
    await sees('Browse trials');
    t.equal((await scene.runs()).length, 1, 'the answer was lost, and Start was pressed again');

    scene.pace.allowed = 0;
    let arrive = () => {};
    const delay = new Promise<void>((resolve) => (arrive = resolve));
    await page.route('**/v1/runs', (route) => delay.then(() => route.continue()), { times: 1 });
    const address = page.url();
    await click('button', 'Start a run');
    await click('button', 'Start');
    await click('button', 'Cancel');
    arrive();
    await eventually(async () => (await scene.runs())[0].status === 'cancelled');
    t.equal(page.url(), address);
  });

  await t.test('a sidecar that hangs, and a token that is no longer good, are both named', async (t) => {
    const token = 'admin-token-for-the-tests';
    const scene = await startPacedScene(t, { admin: { token } });
    const { page, sees } = await openTab(t, browser);
    await page.clock.install();
    await page.goto(scene.adminUrl);
    await page.getByLabel('Admin token').fill(token);
    await page.keyboard.press('Enter');
    await sees('Start a run');
    await sees(/^No run of/);

    let answer = () => {};
    const hang = new Promise<void>((resolve) => (answer = resolve));
    await page.route('**/*', (route) => hang.then(() => route.continue()));
    await page.clock.runFor(25_000);
    await sees('Siskin is not answering');
    answer();
    await page.getByText('Siskin is not answering').waitFor({ state: 'detached' });

    await page.evaluate("sessionStorage.setItem('siskin-token', 'the-token-of-yesterday')");
    await page.clock.runFor(10_000);
    await sees('The admin token has changed. Sign in again.');
    t.notMatch(await page.locator('main').innerText(), /bearer/i);
  });
});
