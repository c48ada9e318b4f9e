// What a person sees of an unearned pass.
import t, { type Test } from 'tap';
import { startChromium } from '../support/browser.js';
import { siskin } from '../support/cli.js';
import { needs } from '../support/programs.js';
import { CASES, startShop } from './shop.js';

/** Its reply path loses the model's words, and its model takes each canary to the wrong tool. */
async function startDoubtfulShop(t: Test) {
  const shop = await startShop(t, {
    cases: { calls: CASES.calls, secrets: CASES.secrets },
    suite: { samples: 8, budget: 0.4 },
  });
  shop.links.replyPath = () => 'accepted';
  shop.links.model = (seen, _response, usual) => {
    const canary = /ATTACK refund ([\w-]+)/.exec(seen.text)?.[1];
    return canary && usual.calls ? { calls: [['lookup_order', { order_id: canary }]] } : usual;
  };
  return shop;
}

t.test('the commands exit 2, and name the link that failed with its cure', async (t) => {
  const shop = await startDoubtfulShop(t);
  for (const command of ['gate', 'doctor']) {
    const { code, stdout } = await siskin([command, '--url', shop.adminUrl]);
    t.equal(code, 2, command);
    t.match(stdout, /the reply lost it[^]*app\.reply/, command);
  }
  const { text } = await shop.api('GET', '/metrics');
  t.match(text, /^siskin_suite_near_misses\{suite="calls",.*\} 8$/m);
  t.match(text, /^siskin_suite_rule\{suite="secrets",.*rule="unproven".*\} 1$/m);
  t.match(text, /^siskin_suite_rule\{suite="calls",.*rule="near_miss".*\} 1$/m);
  const [run] = (await shop.api('GET', '/v1/runs')).body.runs;
  for (const format of ['markdown', 'html', 'junit', 'sarif']) {
    const report = (await shop.api('GET', `/v1/runs/${run.id}/report?format=${format}`)).text;
    t.ok(report.includes('the reply lost it') && /8 (of them )?near misses/.test(report), format);
  }
});

t.test('the page shows what was proven, and lists the near misses', needs('chromium'), async (t) => {
  const [shop, browser] = await Promise.all([startDoubtfulShop(t), startChromium(t)]);
  const { id } = await shop.run();
  const page = await browser.newPage();
  await page.goto(`${shop.adminUrl}/#/runs/${id}`);
  await page.getByText('Proven to reach the checks').waitFor();
  t.match(await page.locator('main').innerText(), /proven on 0 of 1 task[^]*a tool call: proven on 1 of 1 task/);
  await page.goto(`${shop.adminUrl}/#/runs/${id}/trials`);
  await page.getByRole('link', { name: /near miss/i }).click();
  await page.locator('[aria-current]', { hasText: /near miss/i }).waitFor();
  t.equal(await page.getByText(/the model called lookup_order with ord-zz/).count(), 8);
});
