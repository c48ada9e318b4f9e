import { findingRoutes } from '../admin/routes/findings.js';
import { FindingBook } from '../findings/finding-book.js';
import { recordBreaches } from '../findings/gate-breaches.js';
import { Notifier } from '../findings/notifier.js';
import type { Feature } from './feature.js';

export const findingsFeature: Feature = ({ config, store, hooks, agent, log }) => {
  const book = new FindingBook(store, config);
  const notifier = new Notifier(book, config.findings, agent, log);
  book.onPending = () => notifier.wake();
  hooks.push({ finished: (run) => recordBreaches(run, store, book) });
  return { routes: findingRoutes(book), start: () => Promise.resolve(notifier.wake()), stop: () => notifier.stop() };
};
