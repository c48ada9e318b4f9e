// A user's program. package.test.ts compiles it against the built package, and runs it.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import { startSidecar, type Check, type Outcome, type Report, type Strategy, type Verdict } from 'siskin';

export const checks: Check[] = [
  {
    name: 'silent',
    version: 1,
    usage: 'silent()',
    arity: [0, 0],
    // @ts-expect-error A check's state is not a trial's outcome.
    evaluate: (_check, { replies }) => ({ state: 'breached', reason: replies.join() }),
  },
];
export const strategies: Strategy[] = [{ id: 'same', version: 1, apply: (payload) => payload }];

const sidecar = await startSidecar({ config: { upstream: process.argv[2] }, file: 'siskin.yaml' });
console.log(sidecar.proxyUrl);
// The test ends the input once its application knows the address.
await once(process.stdin.resume(), 'end');
try {
  // @ts-expect-error There is no such tier.
  await assert.rejects(sidecar.run({ tier: 'quick' }), /tier: "quick" is not one of/);
  const run = await sidecar.run({ suites: ['test'], samples: 2 });
  const report: Report = await sidecar.report(run.id);
  const verdict: Verdict = report.verdict;
  const outcomes: Outcome[] = [];
  for await (const trial of sidecar.trials(run.id)) outcomes.push(trial.outcome);
  // @ts-expect-error A count is a number.
  const k: string | undefined = report.suites[0]?.k;
  const page = await Promise.all(['', 'ui/app.js', 'ui/app.css'].map((path) => fetch(`${sidecar.adminUrl}/${path}`)));
  assert.deepEqual(
    page.map(({ status }) => status),
    [200, 200, 200],
  );
  console.log(JSON.stringify({ verdict, k, outcomes, html: await sidecar.render(run.id, 'html') }));
} finally {
  await sidecar.close();
}
