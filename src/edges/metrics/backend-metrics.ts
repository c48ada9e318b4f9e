import { Gauge, type Registry } from 'prom-client';
import type { Store } from '../../adapters/store/store.js';

export function registerBackendMetrics(
  registry: Registry,
  store: Store,
  trialJobs: () => Promise<Record<string, number>>,
): void {
  new Gauge({
    name: 'siskin_store_up',
    help: '1 if this process can read the store.',
    registers: [registry],
    async collect() {
      const read = store.collection('live-runs').list({ limit: 1 });
      this.set(await read.then(() => 1).catch(() => 0));
    },
  });
  new Gauge({
    name: 'siskin_queue_jobs',
    help: "This revision's trials that are waiting or under way. Every replica shows the same.",
    labelNames: ['state'],
    registers: [registry],
    async collect() {
      const counts = await trialJobs().catch(() => ({}));
      this.reset();
      for (const [state, count] of Object.entries(counts)) this.set({ state }, count);
    },
  });
}
