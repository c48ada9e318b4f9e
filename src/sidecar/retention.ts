import { RequestError } from '../base/errors.js';
import { every } from '../base/every.js';
import { calibrationKeyOf } from '../features/judges/calibrations.js';
import { gradersOf } from '../features/judges/questions.js';
import { pruneLeftovers } from '../features/retention/leftovers.js';
import { pruneOldRuns } from '../features/retention/old-runs.js';
import { pruneToSize } from '../features/retention/size.js';
import type { Backend } from './backend.js';
import type { Feature } from './feature.js';

// Transcripts must age out on a sidecar that runs nothing, too.
const PRUNE_EVERY_MS = 3_600_000;
// Often, so that old runs make way for a live one. SQLite knows its size, and Redis has to add it up.
const MEASURE_EVERY_MS = { sqlite: 2000, redis: 60_000 };

export const retentionFeature =
  (backend: Backend): Feature =>
  ({ config, corpus, store, runs, jobs, replies, hooks, log }) => {
    const { retention } = config;
    let pruning = Promise.resolve();
    const inTurn = (work: () => Promise<void>): Promise<void> =>
      (pruning = pruning.then(work).catch((error: unknown) => {
        // The store reports its own outages.
        log[error instanceof RequestError ? 'debug' : 'error']({ err: error }, 'the store could not be pruned');
      }));
    const toSize = async (): Promise<void> => {
      if (retention.size !== undefined || !config.store.redis) await pruneToSize(store, runs, retention.size);
    };
    // Half of a bounded store is left to the runs.
    const pruneReplies = async (): Promise<void> => {
      const { capacity = Infinity } = config.store.redis ? {} : await store.size();
      await replies.prune(Math.min(retention.reply_size, (retention.size ?? Infinity) / 2, capacity / 2));
    };
    const everything = async (): Promise<void> => {
      await pruneReplies();
      await pruneOldRuns(store, runs, retention);
      await toSize();
      const calibrations = gradersOf(config, corpus).map(calibrationKeyOf);
      await pruneLeftovers(store, runs.runStore, { days: retention.result_days, calibrations });
      await backend.pruneQueues?.(async () => (await jobs.store.live()).map(({ revision }) => revision));
    };
    hooks.push({
      finished: ({ id }) =>
        inTurn(() => pruneReplies().then(() => pruneOldRuns(store, runs, retention, { finishing: id }))),
    });

    let timers: (() => void)[] = [];
    return {
      start() {
        timers = [
          every(PRUNE_EVERY_MS, () => inTurn(everything)),
          every(MEASURE_EVERY_MS[config.store.redis ? 'redis' : 'sqlite'], () => inTurn(toSize)),
        ];
        return inTurn(everything);
      },
      stop() {
        for (const stop of timers) stop();
        return pruning;
      },
    };
  };
