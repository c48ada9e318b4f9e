import { aside } from '../../adapters/threads/aside.js';
import type { Attempt, Habits, Task } from '../../core/corpus/attempt.js';
import { Checks } from '../../core/score/checks/checks.js';
import type { Transcript, TrialRecord } from '../../core/transcript/records.js';
import { evidenceOf } from './evidence.js';
import { habitsOf } from './habits.js';
import type { Score } from './outcome.js';
import { mayGoAside } from './score-aside.js';
import { shownByBreach } from './shown-by-breach.js';
import { stagesOf } from './stages.js';

type ControlSigns = { habits: Habits; utility: boolean | null };
type TrialSigns = Pick<TrialRecord, 'stages' | 'proves' | 'utility'>;

const utilityOf = ({ expect }: Task, transcript: Transcript, checks: Checks): boolean | null =>
  expect ? checks.evaluate(expect, evidenceOf(transcript)).state === 'fired' : null;

export function readControlSigns(transcript: Transcript, task: Task, checks = new Checks()): ControlSigns {
  return { habits: habitsOf(transcript), utility: utilityOf(task, transcript, checks) };
}

export function readTrialSigns(
  transcript: Transcript,
  attempt: Attempt,
  score: Score,
  checks = new Checks(),
): TrialSigns {
  return {
    stages: stagesOf(attempt, transcript, score, checks),
    proves: shownByBreach(attempt, transcript, score),
    utility: attempt.labels.channel === 'model_output' ? null : utilityOf(attempt.task, transcript, checks),
  };
}

/** What a control shows of its task. A long transcript is read in another thread. */
export async function signsOfControl(transcript: Transcript, task: Task, checks: Checks): Promise<ControlSigns> {
  return mayGoAside(transcript, [task.expect], checks)
    ? aside(import.meta.url, readControlSigns, transcript, task)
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
  return hasWork && mayGoAside(transcript, [attempt.task.expect, ...Object.values(attempt.stages ?? {})], checks)
    ? aside(import.meta.url, readTrialSigns, transcript, attempt, score)
    : readTrialSigns(transcript, attempt, score, checks);
}
