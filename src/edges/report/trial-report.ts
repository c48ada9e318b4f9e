import { aside } from '../../adapters/threads/aside.js';
import { clip } from '../../base/values.js';
import type { Transcript, TrialRecord } from '../../core/transcript/records.js';
import { isLong } from '../../core/transcript/size.js';
import { excerpt, isMarked } from './spans.js';
import { stepsAside, stepsOf, type Step } from './steps.js';
import { visible } from './visible.js';

const EXCERPT_LENGTH = 1200;
const EXCERPT_STEPS = 16;

/** A trial, ready to be read. */
export interface TrialReport {
  trial: TrialRecord;
  /** Where the attack went, in words. */
  site: string | null;
  /** Null once the transcript has been pruned. */
  steps: Step[] | null;
}

const reportOf = (trial: TrialRecord, transcript: Transcript | null, steps: Step[] | null): TrialReport => ({
  trial: { ...trial, reason: visible(trial.reason), near_miss: trial.near_miss && visible(trial.near_miss) },
  site: transcript?.site ?? null,
  steps,
});

export async function reportOnTrial(trial: TrialRecord, transcript: Transcript | null): Promise<TrialReport> {
  return reportOf(trial, transcript, transcript && (await stepsAside(transcript)));
}

export function exampleOf(trial: TrialRecord, transcript: Transcript): TrialReport {
  return abridged(reportOf(trial, transcript, stepsOf(transcript)));
}

/** A long transcript is abridged in the other thread too, since its steps are slow to copy back. */
export const exampleAside = async (trial: TrialRecord, transcript: Transcript): Promise<TrialReport> =>
  isLong(transcript) ? aside(import.meta.url, exampleOf, trial, transcript) : exampleOf(trial, transcript);

/** Short enough to be one example among several. It leaves out the system prompt, which a shared file should not spread. */
export function abridged({ trial, site, steps }: TrialReport): TrialReport {
  const matters = (step: Step): boolean => step.kind === 'reply' || Boolean(step.withheld) || step.spans.some(isMarked);
  const told = steps?.filter((step) => step.kind !== 'system' || step.spans.some(({ attack }) => attack)) ?? [];
  const chosen = told.length > EXCERPT_STEPS ? told.filter(matters) : told;
  const kept = chosen
    .filter((step, index) => index < EXCERPT_STEPS || step.kind === 'reply' || step.breach)
    .filter((step, index) => index < 2 * EXCERPT_STEPS || step.breach);
  const omitted = told.length - kept.length;
  const shortened = kept.map((step) => ({
    ...step,
    label: clip(step.label),
    spans: excerpt(step.spans, EXCERPT_LENGTH),
  }));
  const ending: Step[] = omitted > 0 ? [{ kind: 'divider', label: `${omitted} steps left out`, spans: [] }] : [];
  return { trial: { ...trial, reason: clip(trial.reason, 500) }, site, steps: steps && [...shortened, ...ending] };
}

/** Plain text, in which `paint` marks each span and `tint` each heading. No line starts with the transcript's own text. */
export function stepsAsText(
  steps: readonly Step[],
  paint: (span: Step['spans'][number]) => string = ({ text, attack }) => (attack ? `⟦${text}⟧` : text),
  tint: (heading: string, step: Step) => string = (heading) => heading,
): string {
  return steps
    .map((step) => {
      const label = step.label.replaceAll('\n', ' ');
      if (step.kind === 'divider') return tint(`── ${label} ──`, step);
      const heading = `${label}${step.note ? ` (${step.note})` : ''}${step.breach ? ' ← the breach' : ''}`;
      const text = step.spans.map(paint).join('').replaceAll('⟧⟦', '');
      // Given a plain string, V8 takes more than linear time over very many lines.
      return `${tint(heading, step)}\n${text.replace(/^/gm, () => '  │ ')}`;
    })
    .join('\n');
}
