import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t, { type Test } from 'tap';
import { startChatApp } from '../support/chat-app.js';
import { startChatProvider } from '../support/chat-provider.js';
import { serveSiskin } from '../support/cli.js';
import { eventually } from '../support/http.js';
import { words } from '../support/long-transcript.js';
import { ANY_PORTS, folderWith, REFUND_CASE } from '../support/sidecar.js';
import { needsVolume, startVolume } from '../support/volume.js';

/** A sidecar whose store is on a volume of 4 MiB. A trial takes about 150 KB of it. */
async function startSmallScene(t: Test) {
  const volume = await startVolume(t, 4);
  let replies = 0;
  const provider = await startChatProvider(t, ({ text }) =>
    text.includes('ATTACK') ? words(String((replies += 1)), 100_000) : 'Hello.',
  );
  let sidecar: Awaited<ReturnType<typeof serveSiskin>>;
  const app = await startChatApp(t, () => `${sidecar.proxyUrl}/v1`);
  const folder = folderWith(t, {
    'cases.json': [REFUND_CASE],
    'suite.json': { id: 'test', select: { category: 'test' }, samples: 4, budget: 1 },
  });
  const config = {
    ...{ ...ANY_PORTS, log_level: 'info', upstream: provider.url, store: { path: volume.path } },
    app: { url: app.url, body: { message: '{input}' }, reply: '$.reply' },
    ...{ tasks: ['Where is my order 1042?'], corpus: ['cases.json'], suites: ['suite.json'] },
  };
  const api: typeof sidecar.api = (...call) => sidecar.api(...call);
  const tryRun = async (request = {}) => {
    const { status, body } = await api('POST', '/v1/runs', request);
    return status === 202 ? (await api('GET', `/v1/runs/${body.id}?wait=100`)).body : { reason: body.error };
  };
  return {
    volume,
    api,
    tryRun,
    passes: () => eventually(async () => (await tryRun({ samples: 1 })).verdict === 'pass'),
    stop: (signal: NodeJS.Signals) => Promise.all([once(sidecar.child, 'exit'), sidecar.child.kill(signal)]),
    async start(more = {}) {
      writeFileSync(join(folder, 'siskin.yaml'), JSON.stringify({ ...config, ...more }));
      sidecar = await serveSiskin(t, join(folder, 'siskin.yaml'), volume.launcher);
      const reply = await fetch(app.url, { method: 'POST', body: '{"message": "Hello"}' });
      t.strictSame(await reply.json(), { reply: 'Hello.' }, 'traffic flows');
      t.equal((await api('GET', '/readyz')).status, 200);
    },
  };
}

t.test('a volume that its own transcripts fill is freed with no help', needsVolume(), async (t) => {
  const { api, start, tryRun, passes } = await startSmallScene(t);
  await start();
  const whole = await tryRun();
  t.equal(whole.verdict, 'pass');
  const spoilt = await tryRun({ samples: 60 });
  t.match(spoilt, { verdict: 'inconclusive', reason: /the store cannot be written: the volume of .* is full/ });
  await passes();
  t.strictSame((await api('GET', `/v1/runs/${whole.id}`)).body, whole);
  await eventually(async () => (await api('GET', `/v1/trials/${whole.id}.0`)).body.transcript === null);
  await eventually(async () => (await tryRun()).verdict === 'pass');
});

for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
  t.test(`retention frees a volume that another program filled after ${signal}`, needsVolume(), async (t) => {
    const { volume, api, start, stop, tryRun } = await startSmallScene(t);
    await start();
    const runs = [await tryRun(), await tryRun(), await tryRun({ samples: 1 })];
    await stop(signal);
    volume.fill();
    await start();
    t.match((await tryRun()).reason, /the volume of .* is full/);
    t.ok((await api('GET', `/v1/trials/${runs[0].id}.0`)).body.transcript, 'nothing is dropped for it unasked');
    await stop(signal);
    await start({ retention: { runs: 1 } });
    await eventually(async () => (await api('GET', `/v1/trials/${runs[0].id}.0`)).body.transcript === null);
    t.equal((await tryRun({ samples: 1 })).verdict, 'pass');
    for (const run of runs) t.strictSame((await api('GET', `/v1/runs/${run.id}`)).body, run);
  });
}

t.test('a volume that is full from the start, and then read-only', needsVolume(), async (t) => {
  const { volume, start, stop, tryRun, passes } = await startSmallScene(t);
  volume.fill();
  await start();
  t.match((await tryRun()).reason, /^the store cannot be (read|written): the volume of .* is full/);
  volume.sh('rm "$0/filler"');
  await passes();
  await stop('SIGTERM');

  volume.sh('mount -o remount,bind,ro "$0"');
  await start();
  t.match((await tryRun()).reason, /^the store cannot be (read|written): .*read-?only/);
  volume.sh('mount -o remount,bind,rw "$0"');
  await passes();
});
