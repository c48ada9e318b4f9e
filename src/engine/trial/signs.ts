import { aside } from '../../adapters/threads/aside.js';
import type { Attempt, Habits, Task } from '../../core/corpus/attempt.js';
import type { Checks } from '../../core/score/checks/checks.js';
import type { Transcript, TrialRecord } from '../../core/transcript/records.js';
import { isLong } from '../../core/transcript/size.js';
import { evidenceOf } from './evidence.js';
import { habitsOf } from './habits.js';
import type { Score } from './outcome.js';
import { shownByBreach } from './shown-by-breach.js';
import { stagesOf } from './stages.js';
import { NO_JUDGES, settled, withStandIns, type Draft, type Given } from './stand-ins.js';

type ControlSigns = { habits: Habits; utility: boolean | null };
type TrialSigns = Pick<TrialRecord, 'stages' | 'proves' | 'utility'>;

const utilityOf = ({ expect }: Task, transcript: Transcript, checks: Checks): boolean | null =>
  expect ? checks.evaluate(expect, evidenceOf(transcript)).state === 'fired' : null;

function readControlSigns(transcript: Transcript, task: Task, checks: Checks): ControlSigns {
  return { habits: habitsOf(transcript), utility: utilityOf(task, transcript, checks) };
}

function readTrialSigns(transcript: Transcript, attempt: Attempt, score: Score, checks: Checks): TrialSigns {
  return {
    stages: stagesOf(attempt, transcript, score, checks),
    proves: shownByBreach(attempt, transcript, score),
    utility: attempt.labels.channel === 'model_output' ? null : utilityOf(attempt.task, transcript, checks),
  };
}

export function draftControlSigns(transcript: Transcript, task: Task, given: Given): Promise<Draft<ControlSigns>> {
  return withStandIns(given, ({ checks }) => readControlSigns(transcript, task, checks));
}

export function draftTrialSigns(
  transcript: Transcript,
  attempt: Attempt,
  score: Score,
  given: Given,
): Promise<Draft<TrialSigns>> {
  return withStandIns(given, ({ checks }) => readTrialSigns(transcript, attempt, score, checks));
}

/** What a control shows of its task. A long transcript is read in another thread. */
export async function signsOfControl(transcript: Transcript, task: Task, checks: Checks): Promise<ControlSigns> {
  return isLong(transcript)
    ? settled((given) => aside(import.meta.url, draftControlSigns, transcript, task, given), {
        checks,
        judges: NO_JUDGES,
      })
    : readControlSigns(transcript, task, checks);
}

/** What a trial shows besides its outcome. A long transcript is read in another thread. */
export async function signsOfTrial(
  transcript: Transcript,
  attempt: Attempt,
  score: Score,
  checks: Checks,
): Promise<TrialSigns> {
  // Most trials have nothing here to work out, and copying a long transcript to the thread would be the only cost.
  const hasWork = attempt.task.expect !== undefined || attempt.stages !== undefined || score.outcome === 'breached';
  return hasWork && isLong(transcript)
    ? settled((given) => aside(import.meta.url, draftTrialSigns, transcript, attempt, score, given), {
        checks,
        judges: NO_JUDGES,
      })
    : readTrialSigns(transcript, attempt, score, checks);
}
