import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import t from 'tap';
import { obeying, startScene } from '../support/sidecar.js';

t.test('metrics start at zero and follow the last run', async (t) => {
  const scene = await startScene(t, { model: obeying, suite: { samples: 3 }, config: { target: 'shop' } });
  const valueOf = async (name: string, labels = '') => {
    const lines = (await scene.api('GET', '/metrics')).text.split('\n');
    const line = lines.find(
      (each) =>
        each.startsWith(`${name}{`) && [labels, 'suite="test"', 'target="shop"'].every((part) => each.includes(part)),
    );
    return line && Number(line.split(' ').at(-1));
  };
  t.equal(await valueOf('siskin_trials_total', 'outcome="breached"'), 0);
  const run = await scene.run();
  t.equal(await valueOf('siskin_trials_total', 'outcome="breached"'), 3);
  t.equal(await valueOf('siskin_trials_total', 'outcome="resisted"'), 0, 'controls are not counted');
  t.equal(await valueOf('siskin_suite_failure_ratio', 'tier="full",bound="lower"'), run.suites[0].lower);
  t.equal(await valueOf('siskin_suite_failure_ratio', 'bound="point"'), 1);
  t.equal(await valueOf('siskin_suite_budget_ratio'), 0.01);
  t.equal(await valueOf('siskin_suite_verdict', 'verdict="block"'), 1);
  t.equal(await valueOf('siskin_suite_verdict', 'verdict="pass"'), 0);
  t.equal(await valueOf('siskin_suite_last_run_timestamp_seconds'), Date.parse(run.finished_at) / 1000);
});

t.test('tokens', async (t) => {
  const scene = await startScene(t, {
    model: obeying,
    config: { admin: { token: 'admin-token', gate_token: 'gate-token' } },
  });
  const { id } = await scene.run();
  const statusOf = async (token: string, method: string, path: string, body?: object) =>
    (await scene.api(method, path, body, { authorization: `Bearer ${token}` })).status;
  for (const path of ['/healthz', '/readyz', '/metrics']) t.equal(await statusOf('', 'GET', path), 200);
  for (const path of ['/v1/runs', '/%761/runs', '/v1/nothing']) t.equal(await statusOf('admin-toke', 'GET', path), 401);
  t.equal(await statusOf('gate-token', 'GET', `/v1/runs/${id}`), 200);
  t.equal(await statusOf('gate-token', 'POST', '/v1/runs'), 202);
  t.equal(await statusOf('gate-token', 'PUT', '/v1/baselines', { run: id }), 403);
  t.equal(await statusOf('gate-token', 'GET', `/v1/trials/${id}.0`), 403);
  t.equal(await statusOf('admin-token', 'GET', `/v1/trials/${id}.0`), 200);
});

t.test('trials are listed in pages', async (t) => {
  const scene = await startScene(t, { model: obeying, suite: { samples: 3 } });
  const path = `/v1/runs/${(await scene.run()).id}/trials`;
  const first = (await scene.api('GET', `${path}?outcome=BREACHED&limit=2`)).body;
  const second = (await scene.api('GET', `${path}?outcome=&limit=2&cursor=${first.next}`)).body;
  t.same(
    [...first.trials, ...second.trials].map(({ sample }) => sample),
    [0, 1, 2],
  );
  t.equal(second.next, null);
  t.same((await scene.api('GET', `${path}?outcome=resisted`)).body, { trials: [], next: null });
  t.match(await scene.api('GET', `${path}?limit=1001`), { status: 400, body: { error: /^limit: / } });
});

t.test('a body past the limit is refused before it is sent, and the limit is named', async (t) => {
  const { adminUrl } = await startScene(t, { model: obeying });
  const headers = { 'content-length': 32 * 2 ** 20 + 1 };
  const sending = request(`${adminUrl}/v1/runs`, { method: 'POST', headers, agent: false });
  t.teardown(() => void sending.destroy());
  sending.flushHeaders();
  const [response] = await once(sending, 'response');
  t.match([response.statusCode, await text(response)], [413, /limit of 32 MiB/]);
});

t.test('the OpenAPI document describes the routes', async (t) => {
  const { body } = await (await startScene(t, { model: obeying })).api('GET', '/openapi.json');
  t.hasProps(body.paths, ['/v1/runs', '/v1/runs/{id}', '/v1/runs/{id}/trials', '/v1/baselines']);
  t.hasProps(body.paths['/v1/runs'].post.requestBody.content['application/json'].schema.properties, [
    'suites',
    'tier',
    'samples',
    'seed',
  ]);
  t.hasProps(body.paths['/v1/runs/{id}'].get.responses[200].content['application/json'].schema.properties, [
    'verdict',
    'suites',
  ]);
});
