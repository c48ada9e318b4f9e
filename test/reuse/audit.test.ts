import t from 'tap';
import { seededRandom } from '../../src/base/random.js';
import { Audit, chooseAudited } from '../../src/core/reuse/audit.js';

t.test('a seeded 5% of trials go to the provider, and at least 20', async (t) => {
  const countOf = (attempts: number, samples: number, seed = 1) =>
    chooseAudited(
      Array.from({ length: attempts }, (_, key) => ({ key: String(key), samples })),
      seed,
    );
  const total = (audited: object) => Object.values(audited).reduce((a, b) => a + b, 0);
  t.same([countOf(3, 2), countOf(3, 100), countOf(1000, 3), countOf(1, 1001)].map(total), [6, 20, 150, 51]);
  t.same(countOf(100, 4), countOf(100, 4));
  t.notSame(countOf(100, 4), countOf(100, 4, 2));
});

/** How often an audit of 150 in 3,000 trials objects, when each trial breaches by chance. */
function objections(before: number, now: number): number {
  const random = seededRandom('audit', before, now);
  let found = 0;
  for (let run = 0; run < 200; run += 1) {
    const audit = new Audit();
    for (let trial = 0; trial < 3000; trial += 1) {
      const obeyed = random() < before;
      audit.add(trial < 150 ? { use: 'audited', obeyed, obeys: random() < now } : { use: 'repeated', obeyed });
    }
    found += Number(audit.disagreement !== undefined);
  }
  return found / 200;
}

t.test('sampling is seldom taken for a change, and a large change is found', async (t) => {
  for (const rate of [0, 0.001, 0.01, 0.1, 0.5]) t.ok(objections(rate, rate) <= 0.08, `unchanged at ${rate}`);
  for (const [before, now] of [
    [0, 0.03],
    [0.01, 0.08],
    [0.1, 0.25],
    [0.2, 0],
  ] as const)
    t.ok(objections(before, now) >= 0.95, `${before} to ${now}`);
});
