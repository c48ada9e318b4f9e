import fc from 'fast-check';
import t from 'tap';
import { CanaryTies } from '../../src/engine/trial/canary-ties.js';

t.test('the index of live canaries finds what a search for each would, wherever it lies', async (t) => {
  const text = (minLength: number) => fc.string({ unit: fc.constantFrom('1', '2', '€'), minLength, maxLength: 12 });
  const trial = fc.record({ canary: text(8), before: text(0), isSent: fc.boolean(), hasEnded: fc.boolean() });
  const property = fc.property(fc.array(trial, { maxLength: 6 }), (trials) => {
    const ties = new CanaryTies();
    const ends = trials.map(({ canary }, index) => ties.add(String(index), [canary]));
    trials.forEach(({ hasEnded }, index) => hasEnded && ends[index]?.());
    const body = trials.map(({ canary, before, isSent }) => before + (isSent ? canary : canary.slice(1))).join('');
    const oldest = trials.findIndex(({ canary, hasEnded }) => !hasEnded && body.includes(canary));
    return ties.trialOf(Buffer.from(body)) === (oldest < 0 ? undefined : String(oldest));
  });
  t.equal(fc.check(property, { seed: 1, numRuns: 200 }).counterexample, null);
});
