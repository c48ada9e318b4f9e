import { planRoutes } from '../edges/admin/routes/plans.js';
import { registerModelMetrics } from '../edges/metrics/model-metrics.js';
import { pruneOldRuns } from '../features/runs/retention.js';
import type { Feature } from './feature.js';

// Transcripts must age out on a sidecar that runs nothing, too.
const PRUNE_EVERY_MS = 3_600_000;

export const planningFeature: Feature = (services) => {
  const { config, store, runs, hooks, registry, log } = services;
  let pruning = Promise.resolve();
  const prune = (finishing?: string): Promise<void> =>
    (pruning = pruning
      .then(() => pruneOldRuns(store, runs, config.retention, { finishing }))
      .catch((error: unknown) => log.error({ err: error }, 'old runs could not be pruned')));
  let timer: NodeJS.Timeout | undefined;
  hooks.push(registerModelMetrics(registry, store), { finished: ({ id }) => prune(id) });
  return {
    routes: planRoutes(services, runs),
    start() {
      timer = setInterval(() => void prune(), PRUNE_EVERY_MS);
      return prune();
    },
    stop() {
      clearInterval(timer);
      return pruning;
    },
  };
};
