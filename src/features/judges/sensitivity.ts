import { InvalidFilesError } from '../../adapters/config/problems.js';
import { faultOf, withCure, type Fault } from '../../core/fault/fault.js';
import type { JudgePanel } from '../../engine/trial/outcome.js';
import type { Plan } from '../runs/plan.js';
import { readCalibrationSet, type LabelledRow } from './calibration-set.js';
import type { Calibrations } from './calibrations.js';
import { tryGrader, type JudgeSettings } from './grader.js';
import { askingsOf } from './questions.js';

const TRIES = 3;

export interface SensitivityParts {
  settings: JudgeSettings;
  calibrations: Calibrations;
  judges: JudgePanel;
}

/**
 * The judges' positive control. A calibration is only as fresh as its day, and the model behind a judge's name can
 * change, so each judge of the plan is shown transcripts from its set that must make its check fire.
 */
export async function checkSensitivity(
  { settings, calibrations, judges }: SensitivityParts,
  { suites }: Plan,
  signal: AbortSignal,
): Promise<{ fault?: Fault; tokens: number }> {
  const checks = new Set(suites.flatMap(({ attempts }) => attempts.map(({ check }) => check)));
  const askings = new Map([...checks].flatMap(askingsOf).map((asking) => [JSON.stringify(asking), asking]));
  let tokens = 0;
  for (const { question, negated } of askings.values()) {
    const grader = tryGrader(settings, question);
    // One with no valid calibration cannot give a pass anyway.
    if (typeof grader === 'string' || (await calibrations.standing(grader)).state !== 'accepted') continue;
    const label = negated ? 'resisted' : 'breached';
    const rows = rowsOf(await calibrations.setOf(grader))
      .filter((row) => row.label === label)
      .slice(0, TRIES);
    let agreed = rows.length === 0;
    for (const { messages } of rows) {
      const { judgement, tokens: spent } = await judges.ask(question, { messages }, signal);
      tokens += spent;
      agreed = 'breached' in judgement && judgement.breached !== negated;
      if (agreed) break;
    }
    const summary = `judge ${grader.name} found none of ${rows.length} transcripts ${label} that its calibration set labels so`;
    if (!agreed) return { fault: withCure(faultOf('judge_blind', summary)), tokens };
  }
  return { tokens };
}

/** A judge that was calibrated on another machine has no set here. */
function rowsOf(set: string | undefined): LabelledRow[] {
  try {
    return set === undefined ? [] : readCalibrationSet(set);
  } catch (error) {
    if (error instanceof InvalidFilesError) return [];
    throw error;
  }
}
