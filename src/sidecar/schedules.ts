import { Cron } from 'croner';
import { digest } from '../base/hash.js';
import { messageOf } from '../base/values.js';
import { UserError } from '../base/errors.js';
import type { Schedule } from '../adapters/config/sections/replay.js';
import { suitesFor } from '../features/runs/plan.js';
import { runRequestSchema, type RunRequest } from '../features/runs/run.js';
import { patiently } from '../adapters/store/patience.js';
import type { Feature } from './feature.js';

interface Firing {
  /** The scheduled time, which every replica computes alike. */
  due: number;
  replica: string;
  run?: string | undefined;
}

const requestOf = ({ cron: _cron, timezone: _timezone, ...request }: Schedule): RunRequest =>
  runRequestSchema.parse(request);

export const schedulesFeature: Feature = ({ config, corpus, store, runs, liveTrials, log }) => {
  config.schedules.forEach((schedule, index) => {
    try {
      suitesFor(requestOf(schedule), corpus);
    } catch (error) {
      throw new UserError(`schedules[${index}].${messageOf(error)}`);
    }
  });
  const firings = store.collection<Firing>('schedules');
  const stopping = new AbortController();
  /** The schedules whose firing waits for the store. One late run makes up for all that an outage covers. */
  const waiting = new Set<Schedule>();

  async function fire(schedule: Schedule, due: number): Promise<void> {
    const key = digest(schedule);
    const mine = { due, replica: liveTrials.replica };
    if (waiting.has(schedule)) return;
    waiting.add(schedule);
    const claim = await patiently(stopping.signal, () =>
      firings.update(key, (last) => (last && last.due >= due ? undefined : { ...mine, run: last?.run })),
    ).finally(() => waiting.delete(schedule));
    if (claim?.due !== due || claim.replica !== liveTrials.replica) return;
    if ((await runs.live()).some(({ id }) => id === claim.run)) {
      return log.warn(
        { cron: schedule.cron, run: claim.run },
        'a scheduled run was skipped, because the last one has not ended',
      );
    }
    const { id } = await runs.start(requestOf(schedule));
    await firings.update(key, (last) => ({ ...(last ?? mine), run: id }));
  }

  const jobs: Cron[] = [];
  return {
    start() {
      for (const schedule of config.schedules) {
        let due = 0;
        const job = new Cron(schedule.cron, { timezone: schedule.timezone }, () => {
          fire(schedule, due).catch((error: unknown) =>
            log.error({ cron: schedule.cron, err: error }, 'a scheduled run could not start'),
          );
          due = job.nextRun()?.getTime() ?? 0;
        });
        due = job.nextRun()?.getTime() ?? 0;
        jobs.push(job);
      }
      return Promise.resolve();
    },
    stop() {
      stopping.abort();
      for (const job of jobs) job.stop();
      return Promise.resolve();
    },
  };
};
