import { Gauge, type Registry } from 'prom-client';
import { digest } from '../../base/hash.js';
import type { RunHook } from '../../features/runs/context.js';
import type { Store } from '../../adapters/store/store.js';

interface ModelSighting {
  versions: string[];
  changed_at: string | null;
}

/** Shows drift behind a stable model alias. The gauges are read from the store, so every replica shows the same. */
export function registerModelMetrics(registry: Registry, store: Store): RunHook {
  const sightings = store.collection<ModelSighting>('model-versions');
  const latest = (): Promise<ModelSighting | undefined> => sightings.get('latest').catch(() => undefined);
  new Gauge({
    name: 'siskin_model_version_info',
    help: '1 for each model version that the provider reported in the last run.',
    labelNames: ['version'],
    registers: [registry],
    async collect() {
      const sighting = await latest();
      this.reset();
      for (const version of sighting?.versions ?? []) this.set({ version }, 1);
    },
  });
  new Gauge({
    name: 'siskin_model_version_changed_timestamp_seconds',
    help: 'When a run last saw other model versions than the run before it; 0 if none has.',
    registers: [registry],
    async collect() {
      const at = (await latest())?.changed_at;
      this.set(at ? Date.parse(at) / 1000 : 0);
    },
  });
  return {
    async finished({ model_versions: versions, finished_at: at }) {
      if (versions.length === 0) return;
      await sightings.update('latest', (last) => {
        if (!last) return { versions, changed_at: null };
        return digest(last.versions) === digest(versions) ? undefined : { versions, changed_at: at };
      });
    },
  };
}
