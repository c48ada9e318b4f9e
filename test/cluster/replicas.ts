import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Test } from 'tap';
import { startChatApp, type AppOptions } from '../support/chat-app.js';
import { startChatProvider, type Model } from '../support/chat-provider.js';
import { spawnSiskin } from '../support/cli.js';
import { startRedis } from '../support/redis.js';
import { ANY_PORTS, folderWith, REFUND_CASE, startSidecarFrom } from '../support/sidecar.js';

/** One Redis and one scripted provider, for replicas that are started one by one. */
export async function startCluster(t: Test, model: Model, samples: number) {
  const redis = await startRedis(t);
  const provider = await startChatProvider(t, model);
  const fileFor = (appUrl: string, { app, ...config }: Record<string, any> = {}) =>
    join(
      folderWith(t, {
        'cases.json': [REFUND_CASE],
        'suite.json': { id: 'test', select: { category: 'test' }, samples },
        'siskin.yaml': {
          ...ANY_PORTS,
          revision: 'one',
          store: { redis: redis.url },
          upstream: provider.url,
          concurrency: 4,
          tasks: [{ input: 'Where is my order 1042?' }],
          tools: { lookup_order: { mode: 'pass' }, issue_refund: { mode: 'mock' } },
          corpus: ['cases.json'],
          suites: ['suite.json'],
          app: { url: appUrl, body: { message: '{input}' }, reply: '$.reply', ...app },
          ...config,
        },
      }),
      'siskin.yaml',
    );

  /** An application with a sidecar of its own, in this process. */
  async function pod(config = {}, options?: AppOptions) {
    const app = await startChatApp(t, () => `${sidecar.proxyUrl}/v1`, options);
    const sidecar: Awaited<ReturnType<typeof startSidecarFrom>> = await startSidecarFrom(t, fileFor(app.url, config));
    return { ...sidecar, app };
  }

  /** The same, with the sidecar in a process that can be killed. */
  async function mortalPod() {
    const app = await startChatApp(t, () => `${ready.proxy}/v1`);
    const child = spawnSiskin(['serve', '--config', fileFor(app.url, { log_level: 'info' })]);
    t.teardown(() => void child.kill('SIGKILL'));
    const lines = createInterface(child.stdout);
    const ready: any = await new Promise((resolve, reject) => {
      lines.on('line', (line) => line.includes('"msg":"ready"') && resolve(JSON.parse(line)));
      void once(child, 'exit').then(() => reject(new Error('the sidecar did not start')));
    });
    return { app, child, adminUrl: ready.admin as string };
  }

  const gateway = (appUrl: string, config = {}) => startSidecarFrom(t, fileFor(appUrl, config));
  return { redis, provider, pod, mortalPod, gateway };
}
