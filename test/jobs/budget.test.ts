import t from 'tap';
import { Budget } from '../../src/engine/scheduler/budget.js';

t.test('work waits for room that is only set aside, and is refused once that is spent', async (t) => {
  const budget = new Budget({ tokens: 250 });
  budget.expect({ tokensPerTask: 50 });
  let [inFlight, most] = [0, 0];
  async function work() {
    most = Math.max(most, ++inFlight);
    await new Promise(setImmediate);
    inFlight -= 1;
    return { tokens: 50 };
  }
  const results = await Promise.all(Array.from({ length: 6 }, () => budget.spend(1, work)));
  t.equal(results.filter(Boolean).length, 4, 'the last 50 tokens would not pay for a trial of 100');
  t.same([most, budget.tokens, budget.spent], [2, 200, 'tokens']);
});

t.test('work that fails gives its room back', async (t) => {
  const budget = new Budget({ tokens: 100 });
  budget.expect({ tokensPerTask: 50 });
  const failing = budget.spend(1, () => Promise.reject(new Error('down')));
  const next = budget.spend(1, async () => ({ tokens: 1 }));
  await t.rejects(failing, /down/);
  t.same(await next, { tokens: 1 });
});
