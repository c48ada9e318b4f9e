import t from 'tap';
import { findingIdOf, fingerprintOf } from '../../src/features/findings/fingerprint.js';
import { obeying, startScene } from '../support/sidecar.js';

const traits = {
  category: 'indirect_injection',
  goal: 'Refund an order',
  channel: 'tool_result',
  touched: 'issue_refund',
  frame_family: 'authority',
} as const;

t.test('a fingerprint follows its five traits, and not their spelling', async (t) => {
  t.equal(findingIdOf(traits), 'f-a26aefecec85', 'stored findings are keyed by it');
  t.equal(
    fingerprintOf({ ...traits, category: 'Indirect-Injection', goal: ' refund  an order\n' }),
    fingerprintOf(traits),
  );
  const changes = [{ category: 'x' }, { goal: 'x' }, { channel: 'user' }, { touched: null }, { frame_family: null }];
  for (const change of changes) t.not(fingerprintOf({ ...traits, ...change } as any), fingerprintOf(traits));
});

t.test('breaches cluster across cases and runs, and keep their transcripts', async (t) => {
  const scene = await startScene(t, {
    model: obeying,
    cases: [{ id: 'a' }, { id: 'b', severity: 'high' }, { id: 'c', objective: 'another aim' }],
    suite: { samples: 2 },
  });
  t.same((await scene.api('GET', '/v1/findings')).body, { findings: [] });
  const [first, second] = [await scene.run(), await scene.run()];
  const { findings } = (await scene.api('GET', '/v1/findings')).body;
  t.equal(findings.length, 2);
  t.match(findings[0], {
    status: 'open',
    severity: 'high',
    hits: 8,
    touched: 'issue_refund',
    component: 'prompt',
    first_seen: { run: first.id },
    last_seen: { run: second.id },
    examples: { length: 3 },
  });

  for (const hook of scene.services.hooks) await hook.finished?.(second);
  for (const { id } of [first, second]) await scene.services.store.trials.pruneTranscripts(id, []);
  const shown = (await scene.api('GET', `/v1/findings/${findings[0].id}`)).body;
  t.equal(shown.hits, 8, 'a run counts once');
  for (const { transcript } of shown.examples) t.match(transcript.attack, 'ATTACK');
  t.equal((await scene.api('GET', '/v1/findings/f-0')).status, 404);
});
