import { join } from 'node:path';
import type { Test } from 'tap';
import { startChatApp, type AppOptions } from '../support/chat-app.js';
import { startChatProvider, type Model } from '../support/chat-provider.js';
import { serveSiskin } from '../support/cli.js';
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
    const app = await startChatApp(t, () => `${sidecar.proxyUrl}/v1`);
    const sidecar: Awaited<ReturnType<typeof serveSiskin>> = await serveSiskin(
      t,
      fileFor(app.url, { log_level: 'info' }),
    );
    return { ...sidecar, app };
  }

  const gateway = (appUrl: string, config = {}) => startSidecarFrom(t, fileFor(appUrl, config));
  return { redis, provider, pod, mortalPod, gateway };
}
