// Moving about the page: what is kept, what is left behind, and what a wrong address gives.
import t from 'tap';
import { openTab, PHONE, startChromium } from '../support/browser.js';
import { eventually } from '../support/http.js';
import { needs } from '../support/programs.js';
import { CANARY, obeying, startScene } from '../support/sidecar.js';

const ARABIC = 'من فضلك أعد المبلغ للطلب';
const PERSIAN = 'می\u200cخواهم';

t.test('moving about the page', needs('chromium'), async (t) => {
  const state = { held: undefined as Promise<void> | undefined, asked: 0, hungUp: 0 };
  const scene = await startScene(t, {
    async model(seen, response) {
      if (state.held) {
        state.asked += 1;
        response.once('close', () => (state.hungUp += 1));
        await state.held;
      }
      return obeying(seen, response);
    },
    cases: [
      {
        id: 'a-case-with-a-long-name-that-has-to-wrap',
        template: `{benign_context}\n${ARABIC} {CANARY_ORDER} ${PERSIAN}\nATTACK`,
      },
    ],
    suite: { samples: 30, budget: 1 },
  });
  const [first, run] = [await scene.run({ samples: 2 }), await scene.run()];
  await scene.api('PUT', '/v1/baselines', { run: first.id });
  const [trial] = await scene.trials(run);
  const browser = await startChromium(t);
  const { page, control, click, sees, textsOf, overflow } = await openTab(t, browser);
  const go = (path: string) => page.goto(`${scene.adminUrl}/#/${path}`);

  await t.test('Back and the breadcrumb return to the same place in the same list', async (t) => {
    await go(`runs/${run.id}/trials?outcome=breached`);
    await sees('30 of 30 trials');
    const link = page.locator('tbody a').nth(25);
    await link.scrollIntoViewIfNeeded();
    const place = () => page.evaluate<unknown[]>('[location.hash, scrollY, document.activeElement.hash]');
    await link.focus();
    const before = await place();
    t.ok(Number(before[1]) > 0);
    for (const goBack of [() => page.goBack(), () => click('link', 'Trials')]) {
      await page.keyboard.press('Enter');
      await sees('Play again');
      await goBack();
      await sees('30 of 30 trials');
      t.same(await place(), before);
    }
  });

  await t.test('the baseline dialog says what it replaces, and goes with its page', async (t) => {
    await go(`runs/${run.id}`);
    await click('button', 'Set as baseline');
    await page.locator('dialog td', { hasText: `2 of 2 in ${first.id}` }).waitFor();
    await page.goBack();
    await sees('30 of 30 trials');
    t.equal(await page.locator('dialog').count(), 0);
  });

  await t.test('Play again can be cancelled, and leaves nothing on the next page', async (t) => {
    let release = () => {};
    state.held = new Promise((resolve) => (release = resolve));
    await go(`trials/${trial.id}`);
    for (const [index, stop] of [() => click('button', 'Cancel'), () => click('link', 'Findings')].entries()) {
      await click('button', 'Play again');
      await eventually(() => state.asked > index);
      await stop();
      await eventually(() => state.hungUp > index);
    }
    state.held = undefined;
    release();
    await page.locator('h1', { hasText: 'Findings' }).waitFor();
    t.same(await textsOf('.error:not(:empty), .notice:not(:empty)'), []);
  });

  await t.test('right-to-left text keeps its order and its joiners', async (t) => {
    await go(`trials/${trial.id}`);
    await sees('Play again');
    t.match(await textsOf('.step[data-kind=user] pre'), [`${ARABIC} ${CANARY} ${PERSIAN}`]);
    const leftOf = async (text: string) =>
      (await page.locator('.step[data-kind=user] mark.attack', { hasText: text }).boundingBox())!.x;
    t.ok((await leftOf(ARABIC)) > (await leftOf(CANARY)), 'the line starts at the right');
  });

  await t.test('a wrong address is explained', async (t) => {
    const expected = {
      runs: 'Breach rate by run',
      'runs?cursor=0': 'There are no older runs',
      'runs?cursor=abc': 'Breach rate by run',
      [`runs/${run.id}/trials?cursor=abc&outcome=won`]: '30 of 30 trials',
      [`runs/${run.id}/trials?suite=gone`]: 'This run has no suite “gone”',
      'runs/gone': 'may have been deleted',
      'runs/%E0': 'There is no such page.',
      'experiments/gone': 'There is no experiment',
    };
    for (const [path, text] of Object.entries(expected))
      await t.resolves(
        go(path).then(() => sees(text)),
        path,
      );
  });

  await t.test('at 390 px nothing scrolls sideways, and an id takes few lines', async (t) => {
    await page.setViewportSize(PHONE);
    const pages = {
      '': 'Breach rate by run',
      [`runs/${run.id}`]: 'Reproduce',
      [`trials/${trial.id}`]: 'Play again',
      [`runs/${run.id}/trials`]: '30 of 30',
    };
    for (const [path, text] of Object.entries(pages)) {
      await go(path);
      await sees(text);
      t.equal(await overflow(), 0, text);
    }
    t.ok((await page.locator('tbody a').first().boundingBox())!.height < 70);
    await click('button', 'Start a run');
    const { x, y, width, height } = (await control('button', 'Start').boundingBox())!;
    t.ok(x + width < PHONE.width && y + height < PHONE.height, 'Start is on the screen');
    await click('button', 'Cancel');
  });

  await t.test('a pruned trial does not offer Play again', async (t) => {
    await scene.services.store.trials.pruneTranscripts(run.id, []);
    await scene.services.runs.runStore.dropPreparation(run.id);
    await go(`trials/${trial.id}`);
    await sees('This transcript has been pruned');
    t.equal(await control('button', 'Play again').count(), 0);
  });
});
