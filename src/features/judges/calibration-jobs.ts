import type { Dispatcher } from 'undici';
import type { JobStarter } from '../../engine/scheduler/jobs.js';
import type { RunContext } from '../runs/context.js';
import type { Calibrations } from './calibrations.js';
import { labelOf, type Grader } from './grader.js';

// A run has one at a time, beside any that an interruption left behind.
const MOST_AT_ONCE = 8;

/** Calibrates every judge again, for the run whose id is given. The output is the tokens that it spent. */
export function defineCalibrations(
  { jobs, scheduler, agent, log }: Pick<RunContext, 'jobs' | 'scheduler' | 'log'> & { agent: Dispatcher },
  calibrations: Calibrations,
  graders: readonly Grader[],
): JobStarter<string, number> {
  return jobs.define({
    name: 'calibration',
    limit: { most: MOST_AT_ONCE, message: () => 'the judges are being calibrated already' },
    async work({ input: run }, signal) {
      let tokens = 0;
      for (const grader of graders) {
        tokens += await calibrations.renew(grader, { agent, scheduler, signal });
        const { state, reason } = await calibrations.standing(grader);
        const entry = { run, judge: labelOf(grader), state, reason };
        log[state === 'accepted' ? 'info' : 'warn'](entry, 'judge calibration');
      }
      return tokens;
    },
  });
}
