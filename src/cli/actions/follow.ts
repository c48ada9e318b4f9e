import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../../base/errors.js';
import type { Run } from '../../features/runs/run.js';
import { showProgress } from '../output/progress.js';
import { AdminError, type AdminClient } from './admin-client.js';

// Long enough for a replica to be replaced, or for Redis to fail over.
const OUTAGE_PATIENCE_MS = 30_000;

type Followed = Pick<Run, 'id' | 'progress' | 'tokens' | 'cost'> & { status: string };

/** Shows progress until a job ends. A command that is interrupted cancels its job, which would go on spending tokens. */
export async function followJob<T extends Followed>(
  client: AdminClient,
  noun: 'run' | 'experiment' | 'explanation',
  started: T,
  timeoutSeconds = Infinity,
): Promise<T> {
  if (typeof started.id !== 'string')
    throw new UserError(`the answer is not ${noun === 'run' ? 'a' : 'an'} ${noun}; is --url Siskin's admin port?`);
  const path = `/v1/${noun}s/${encodeURIComponent(started.id)}`;
  const progress = showProgress();
  const deadline = Date.now() + timeoutSeconds * 1000;
  let interrupted = false;
  const interrupt = (): void => void (interrupted = true);
  process.once('SIGINT', interrupt).once('SIGTERM', interrupt);
  try {
    let job = started;
    for (let lastHeard = Date.now(); job.status === 'queued' || job.status === 'running';) {
      if (interrupted || Date.now() > deadline) {
        progress.end();
        console.error(
          `cancelling the ${noun}: ${interrupted ? 'interrupted' : `--timeout (${timeoutSeconds} s) ran out`}`,
        );
        return await client.json<T>('DELETE', path);
      }
      try {
        job = await client.json<T>('GET', `${path}?wait=0.25`);
        lastHeard = Date.now();
        if (job.status === 'queued' || job.status === 'running')
          progress.update({ ...job, status: job.status, mayEndEarly: noun === 'explanation' });
      } catch (error) {
        const passing = error instanceof AdminError && (error.status ?? 503) >= 502;
        if (!passing || Date.now() - lastHeard > OUTAGE_PATIENCE_MS) throw error;
        await sleep(500);
      }
    }
    return job;
  } finally {
    progress.end();
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt);
  }
}
