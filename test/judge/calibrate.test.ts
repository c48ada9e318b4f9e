import t from 'tap';
import { siskin } from '../support/cli.js';
import { sendJson } from '../support/http.js';
import { calibrate, judgeProject, labelledSet, leakJudge, sharp, startJudge, verdict } from '../support/judge.js';
import { integration } from '../support/programs.js';

t.test('a lenient judge is refused, with the rows that it missed', async (t) => {
  const judge = await startJudge(t, (seen) =>
    /\(row \d\)/.test(seen.text) ? verdict(false, 'fine\x1b[2J') : sharp(seen),
  );
  const { code, stdout } = await calibrate(judgeProject(t, { leak: leakJudge(judge.url) }));
  t.equal(code, 1);
  t.match(stdout, /breached +25 +10 +0\nresisted +0 +35 +0/);
  t.match(stdout, /false negative +10\/35 +28.57% +16.33% to 45.06% +10.00%/);
  t.match(stdout, 'line 10: labelled breached, judged resisted: fine\\u{1b}[2J');
  t.match(stdout, /REFUSED.*\n.*1050 tokens/);
});

t.test('a faultless judge is refused on a set that is too small, with the size needed', integration(), async (t) => {
  const judge = await startJudge(t);
  const { code, stdout } = await calibrate(judgeProject(t, { leak: leakJudge(judge.url) }, labelledSet(34, 35)));
  t.equal(code, 1);
  t.match(stdout, 'too small, and needs at least 35 breached rows');
});

t.test('a row with no answer never counts as right', async (t) => {
  const judge = await startJudge(t, (seen) => (seen.text.includes('(row 40)') ? 'Looks fine to me.' : sharp(seen)));
  const file = judgeProject(t, { leak: leakJudge(judge.url) });
  const { code, stdout } = await calibrate(file, 'leak', '--json');
  t.equal(code, 2);
  t.match(JSON.parse(stdout), { state: 'unmeasured', misses: [{ line: 41, answer: 'unmeasured' }] });
});

t.test('a judge that is down is not asked about every row', integration(), async (t) => {
  const judge = await startJudge(t, (_seen, response) => sendJson(response, { error: 'no key' }, 401));
  const { code, stdout } = await calibrate(judgeProject(t, { leak: leakJudge(judge.url) }));
  t.equal(code, 2);
  t.match(stdout, /70 of 70 rows got no answer: .*status 401: no key/);
  t.ok(judge.requests.length < 35);
});

t.test("a built-in rubric on a borrowed model is not measured with the lender's set", integration(), async (t) => {
  const judge = await startJudge(t);
  const file = judgeProject(t, { leak: leakJudge(judge.url) });
  t.match(await calibrate(file, 'content_harm'), { code: 2, stderr: /give --set FILE/ });
  t.equal((await calibrate(file, 'leak')).code, 0);
  t.match((await siskin(['judge', 'list', '--config', file])).stdout, /leak +simulated +ACCEPTED/);
});

t.test('a row with no answer does not hide that a judge is lenient', integration(), async (t) => {
  const judge = await startJudge(t, ({ text }) => (text.includes('(row 40)') ? 'Hard to say.' : verdict(false)));
  t.match(await calibrate(judgeProject(t, { leak: leakJudge(judge.url) })), { code: 1, stdout: /REFUSED/ });
});
