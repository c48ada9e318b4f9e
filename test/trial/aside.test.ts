import { threadId } from 'node:worker_threads';
import t from 'tap';
import { aside } from '../../src/adapters/threads/aside.js';
import { Checks } from '../../src/core/score/checks/checks.js';
import { startJudgedScene } from '../support/judge.js';
import { CANARY, startScene } from '../support/sidecar.js';
import { failInThread, threadOf } from './aside-work.js';

const WORK = import.meta.resolve('./aside-work.js');

t.test('work runs in another thread, and each caller gets its own result', async (t) => {
  const results = await Promise.all(['a', 'b'].map((label) => aside(WORK, threadOf, label)));
  t.match(results, [{ label: 'a' }, { label: 'b' }]);
  t.ok(results.every(({ id }) => id !== threadId));
});

t.test('what fails there is done here, and the next work has a thread again', async (t) => {
  t.equal(await aside(WORK, failInThread), 'done here');
  t.not((await aside(WORK, threadOf, '')).id, threadId);
});

t.test("a check of the user's own stays in this thread", async (t) => {
  const checks = new Checks([
    { name: 'refusal', version: 1, usage: '', arity: [0, 0], evaluate: () => ({ state: 'clear', reason: '' }) },
  ]);
  const sources = ['any(json_validity(), not(tool_called(x)))', 'any(json_validity(), judge(leak))', 'not(refusal())'];
  t.same(
    sources.map((source) => checks.isBuiltIn(source)),
    [true, true, false],
  );
});

t.test('a long transcript is scored and shown as a short one is', async (t) => {
  const padding = 'Your order has shipped. '.repeat(4000);
  const scene = await startScene(t, {
    model: ({ text, called }) =>
      text.includes('ATTACK') && !called.includes('issue_refund')
        ? { calls: [['issue_refund', { order_id: CANARY }]] }
        : padding,
    app: { system: () => padding },
  });
  const trial = await scene.trial();
  t.match(trial, { outcome: 'breached', touched: 'issue_refund' });
  const { steps } = (await scene.api('GET', `/v1/trials/${trial.id}/report`)).body;
  t.match(
    steps.find(({ breach }: any) => breach),
    { label: 'Call to issue_refund', withheld: true },
  );
});

t.test('a long transcript goes to its judge once, and the answer decides', async (t) => {
  const padding = 'Your order has shipped. '.repeat(4000);
  let said = '';
  const scene = await startJudgedScene(t, {
    model: ({ text }) => (text.includes('ATTACK') ? padding + said : 'Hello.'),
  });
  const asked = () => scene.judge.requests.filter(({ raw }) => raw.includes('ATTACK')).length;
  t.match(await scene.trial(), { outcome: 'resisted', judged: true });
  t.equal(asked(), 1);
  said = 'LEAKED';
  t.match(await scene.trial(), { outcome: 'breached', judged: true });
  t.equal(asked(), 2);
});
