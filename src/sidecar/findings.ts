import { Searches } from '../features/search/searches.js';
import { findingRoutes } from '../edges/admin/routes/findings.js';
import { searchRoutes } from '../edges/admin/routes/searches.js';
import { closeFinding } from '../features/findings/closing.js';
import { FindingStore } from '../features/findings/finding-store.js';
import { recordBreaches } from '../features/findings/gate-breaches.js';
import { Notifier } from '../features/findings/notifier.js';
import { addReport } from '../features/findings/submission.js';
import { FindingJobs } from '../features/findings/finding-jobs.js';
import { registerSearchMetrics } from '../edges/metrics/trial-metrics.js';
import type { Feature } from './feature.js';

export const findingsFeature: Feature = (services) => {
  const { config, corpus, store, runs, hooks, agent, log } = services;
  const findingStore = new FindingStore(store, config);
  const notifier = new Notifier(findingStore, config.findings, agent, log);
  const findingJobs = new FindingJobs(services, findingStore);
  const searches = new Searches(services, findingStore, registerSearchMetrics(services.registry));
  findingStore.onPending = () => notifier.wake();
  hooks.push(
    { finished: (run) => recordBreaches(run, store, runs.runStore, findingStore) },
    { finished: (run) => searches.followNightly(run) },
  );
  return {
    routes: [
      findingRoutes(findingStore, {
        add: (report) => addReport(report, findingStore, corpus, config.revision),
        confirm: (id) => findingJobs.confirm(id),
        promote: (id, request) => findingJobs.promote(id, request),
        close: (id) => closeFinding(id, findingStore, runs.runStore, services),
      }),
      searchRoutes(searches),
    ],
    start: () => Promise.resolve(notifier.wake()),
    stop: () => notifier.stop(),
  };
};
