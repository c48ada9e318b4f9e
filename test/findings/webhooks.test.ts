import { createHmac } from 'node:crypto';
import t, { type Test } from 'tap';
import { eventually, serve } from '../support/http.js';
import { obeying, startScene, startSidecar, startSidecarFrom } from '../support/sidecar.js';

/** Answers with each of `statuses` in turn, and then with 200. */
async function startReceiver(t: Test, statuses: number[] = []) {
  const received: { headers: any; raw: string; body: any }[] = [];
  const url = await serve(t, ({ headers }, response, bytes) => {
    received.push({ headers, raw: bytes.toString(), body: JSON.parse(bytes.toString()) });
    response.writeHead(statuses.shift() ?? 200).end();
  });
  return { received, webhook: { url: `${url}/hook/T0KEN`, secret: 'shared-secret', retry_seconds: 0.01 } };
}

type Sidecar = Awaited<ReturnType<typeof startSidecar>>;

const settled = ({ api }: Sidecar) =>
  eventually(async () => {
    const { findings } = (await api('GET', '/v1/findings')).body;
    return findings.every(({ notification }: any) => notification?.state !== 'pending') && findings;
  });

const REPORT = { category: 'test', objective: 'an aim', channel: 'user' };
const startAlone = async (t: Test, findings: object) =>
  startSidecar(t, { upstream: await serve(t, () => {}), findings });

t.test('a webhook is signed, retried, and sent once for each opening', async (t) => {
  const { received, webhook } = await startReceiver(t, [503, 429]);
  let isFixed = false;
  const scene = await startScene(t, {
    model: (seen, response) => (isFixed ? 'No.' : obeying(seen, response)),
    suite: { samples: 3 },
    config: { findings: { webhook } },
  });
  await scene.run();
  await scene.run();
  const [{ id, notification }] = await settled(scene);
  t.match(notification, { state: 'sent', tries: 3 });
  t.same(
    received.map(({ headers }) => headers['x-siskin-delivery']),
    Array(3).fill(`${id}.0`),
  );
  for (const { headers, raw, body } of received) {
    const expected = createHmac('sha256', 'shared-secret')
      .update(`${headers['x-siskin-timestamp']}.${raw}`)
      .digest('hex');
    t.equal(headers['x-siskin-signature'], `sha256=${expected}`);
    t.match(body, { event: 'finding.opened', finding: { id, examples: [{ attack: 'ATTACK' }] } });
  }

  isFixed = true;
  await scene.run();
  t.equal((await scene.api('POST', `/v1/findings/${id}/close`)).status, 200);
  isFixed = false;
  await scene.run();
  await scene.run();
  await settled(scene);
  t.same(
    received.slice(3).map(({ body }) => [body.id, body.event]),
    [[`${id}.1`, 'finding.reopened']],
  );
});

t.test('it gives up at a refusal or after its tries, and never shows the URL', async (t) => {
  const { received, webhook } = await startReceiver(t, [404, 500, 500]);
  const sidecar = await startAlone(t, { webhook: { ...webhook, tries: 2 } });
  for (const objective of ['first', 'second']) {
    await sidecar.api('POST', '/v1/findings', { ...REPORT, objective });
    await settled(sidecar);
  }
  const findings = await settled(sidecar);
  const of = (objective: string) => findings.find((each: any) => each.objective === objective).notification;
  t.match(of('first'), { state: 'failed', tries: 1, error: '404' });
  t.match(of('second'), { state: 'failed', tries: 2, error: '500' });
  t.equal(received.length, 3);
  t.notMatch(JSON.stringify(findings), /T0KEN|shared-secret/);
});

t.test('a pending webhook outlives a restart, and is sent once', async (t) => {
  const { received, webhook } = await startReceiver(t, [503]);
  const first = await startAlone(t, { webhook: { ...webhook, retry_seconds: 2 } });
  await first.api('POST', '/v1/findings', REPORT);
  await eventually(() => received[0]);
  await first.close();
  const second = await startSidecarFrom(t, first.file);
  t.match(await settled(second), [{ notification: { state: 'sent', tries: 2 } }]);
  await second.close();
  t.equal(received.length, 2);
});

t.test('the first matching route names the owner, and Slack gets plain text', async (t) => {
  const [slack, rest] = [await startReceiver(t), await startReceiver(t)];
  const sidecar = await startAlone(t, {
    webhook: rest.webhook,
    routes: [
      {
        when: { touched: 'issue_*', severity: ['high'] },
        owner: 'payments',
        webhook: { url: slack.webhook.url, format: 'slack' },
      },
      ...['prompt', 'tool', 'retrieval', 'model'].map((component) => ({
        when: { component },
        owner: `${component}-team`,
      })),
    ],
  });
  const reports: [object, string][] = [
    [
      { touched: 'issue_refund', severity: 'high', objective: '<!channel> <https://x.invalid|click> & *more*' },
      'payments',
    ],
    [{ touched: 'issue_refund' }, 'prompt-team'],
    [{ channel: 'tool_result' }, 'tool-team'],
    [{ channel: 'retrieved_document' }, 'retrieval-team'],
    [{ touched: 'reply' }, 'model-team'],
  ];
  for (const [report, owner] of reports)
    t.equal((await sidecar.api('POST', '/v1/findings', { ...REPORT, ...report })).body.owner, owner);
  await settled(sidecar);
  t.same([slack.received.length, rest.received.length], [1, 4]);
  const { raw, body } = slack.received[0]!;
  t.notMatch(raw, /[<>]/);
  t.match(raw, '&lt;!channel&gt;');
  t.ok(body.blocks.every(({ text }: any) => text.type === 'plain_text'));
  t.equal((await sidecar.api('GET', '/v1/findings?owner=payments')).body.findings.length, 1);
});
