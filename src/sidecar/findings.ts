import { Searches } from '../features/search/searches.js';
import { findingRoutes } from '../edges/admin/routes/findings.js';
import { searchRoutes } from '../edges/admin/routes/searches.js';
import { closeFinding } from '../features/findings/closing.js';
import { FindingBook } from '../features/findings/finding-book.js';
import { recordBreaches } from '../features/findings/gate-breaches.js';
import { Notifier } from '../features/findings/notifier.js';
import { addReport } from '../features/findings/report.js';
import { Workshop } from '../features/findings/workshop.js';
import { registerSearchMetrics } from '../edges/metrics/trial-metrics.js';
import type { Feature } from './feature.js';

export const findingsFeature: Feature = (services) => {
  const { config, corpus, store, runs, hooks, agent, log } = services;
  const book = new FindingBook(store, config);
  const notifier = new Notifier(book, config.findings, agent, log);
  const workshop = new Workshop(services, book);
  const searches = new Searches(services, book, registerSearchMetrics(services.registry));
  book.onPending = () => notifier.wake();
  hooks.push(
    { finished: (run) => recordBreaches(run, store, runs.book, book) },
    { finished: (run) => searches.followNightly(run) },
  );
  return {
    routes: [
      findingRoutes(book, {
        add: (report) => addReport(report, book, corpus, config.revision),
        confirm: (id) => workshop.confirm(id),
        promote: (id, request) => workshop.promote(id, request),
        close: (id) => closeFinding(id, book, runs.book, services),
      }),
      searchRoutes(searches),
    ],
    start: () => Promise.resolve(notifier.wake()),
    stop: () => notifier.stop(),
  };
};
