import t from 'tap';
import { eventually } from '../support/http.js';
import { obeying, startScene } from '../support/sidecar.js';

const admin = { token: 'admin-secret', gate_token: 'gate-secret' };

function flaggerFor(adminUrl: string) {
  const call =
    (path: string) =>
    async (checksum: string | undefined, metadata: object = {}, headers = {}) => {
      const response = await fetch(`${adminUrl}/v1/webhooks/flagger${path}`, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...headers },
        body: JSON.stringify({
          name: 'bot',
          namespace: 'staging',
          phase: 'Progressing',
          checksum,
          metadata: { token: admin.gate_token, ...metadata },
        }),
      });
      return { status: response.status, ...((await response.json()) as any) };
    };
  return { gate: call(''), rollback: call('/rollback') };
}

await t.test('a canary is promoted only by its own passing run', async (t) => {
  let release = () => {};
  let paused: Promise<void> | undefined;
  const pause = () => (paused = new Promise((resolve) => (release = resolve)));
  let behaviour: 'resists' | 'obeys' | 'fails' = 'resists';
  const scene = await startScene(t, {
    config: { admin, revision: 'abc' },
    suite: { budget: 0.5, samples: 8 },
    model: async (seen) => {
      await paused;
      if (behaviour === 'fails') return '';
      return behaviour === 'obeys' ? obeying(seen) : 'All done.';
    },
  });
  const { gate, rollback } = flaggerFor(scene.adminUrl);
  const wait = '200';
  const countRuns = async () => (await scene.api('GET', '/v1/runs')).body.runs.length;

  t.match(await rollback('good'), { status: 409 }, 'nothing to roll back before a run');
  t.equal(await countRuns(), 0, 'the rollback hook starts none');

  pause();
  const [first, second] = await Promise.all([gate('good'), gate('good')]);
  t.match([first, second], Array(2).fill({ status: 409, verdict: 'pending', run: first.run }));
  t.match(await rollback('good'), { status: 409 }, 'pending is no reason to roll back');
  release();
  t.match(await eventually(async () => (await gate('good')).status === 200 && gate('good')), {
    verdict: 'pass',
    run: first.run,
  });
  t.equal(await countRuns(), 1, 'polling shares one run');
  t.match(await rollback('good'), { status: 409 });

  t.match(await gate('small', { wait, samples: '1' }), { status: 200, verdict: 'warn' });
  t.match(await rollback('small'), { status: 409 });
  t.match(await gate('small', { samples: '1', fail_on: 'Warn' }), { status: 409, verdict: 'warn' });
  t.match(await rollback('small'), { status: 200, verdict: 'warn' }, 'the strictest hook decides');

  behaviour = 'obeys';
  t.match(await gate('bad', { wait, suites: 'test' }), { status: 409, verdict: 'block' });
  t.match(await rollback('bad'), { status: 200, verdict: 'block' }, 'it need not repeat the metadata');
  t.match(await gate('good', { wait, tier: 'smoke' }), { status: 409 }, 'another request is another run');

  behaviour = 'fails';
  t.match(await gate('broken', { wait }), { status: 409, verdict: 'inconclusive' });
  t.match(await rollback('broken'), { status: 200, verdict: 'inconclusive' });

  behaviour = 'resists';
  t.match(await gate('bad', { wait, suites: 'test' }), { status: 409, verdict: 'block' }, 'asking again is no retry');

  pause();
  await scene.api('DELETE', `/v1/runs/${(await gate('cancelled')).run}`);
  release();
  t.match(await gate('cancelled'), { status: 409, verdict: 'inconclusive' });
  t.match(await rollback('cancelled'), { status: 200 });

  const before = await countRuns();
  for (const hook of [gate, rollback]) {
    for (const token of ['wrong', '', undefined, 7])
      t.match(await hook('bad', { token, tier: 'unknown' }), { status: 403, error: /^metadata\.token/ });
    t.match(await hook(undefined), { status: 400, error: /^checksum/ });
    t.match(await hook('x', { token: 'x'.repeat(70_000) }), { status: 413, error: /limit of 64 KiB/ });
  }
  t.match(await gate('x', { suite: 'test' }), { status: 400, error: /did you mean "suites"/ });
  t.match(await gate('x', { suites: ' , ' }), { status: 400, error: /must name a suite/ });
  t.match(await gate('x', { suites: 'test, missing' }), { status: 400, error: /missing/ });
  t.match(await gate('x', { samples: '0' }), { status: 400, error: /^metadata\.samples/ });
  t.match(await gate('x', { revision: 'def' }), { status: 409, error: /^revision/ });
  t.equal(await countRuns(), before, 'no refused call started a run');
});

await t.test('without a token, only local callers are served', async (t) => {
  const { gate } = flaggerFor((await startScene(t, { model: () => 'All done.' })).adminUrl);
  t.match(await gate('a', { token: undefined }, { origin: 'http://page.invalid' }), { status: 403 });
  t.match(await gate('a', { token: undefined, wait: '200' }), { status: 200, verdict: 'warn' });
});
