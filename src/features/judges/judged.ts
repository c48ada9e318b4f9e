import type { Counts } from '../../core/gate/wilson.js';

/** `k` of `n`, with 95% Wilson bounds. */
export interface Rate extends Counts {
  lower: number;
  upper: number;
}

/**
 * Only `accepted` is a valid calibration. `refused`: an error bound is over its limit. `unmeasured`: the last try to
 * calibrate failed. `changed`: the model, prompt or rubric is not the one that was measured. `missing`: never tried.
 */
export type CalibrationState = 'accepted' | 'refused' | 'unmeasured' | 'changed' | 'missing';

export interface JudgeStanding {
  name: string;
  model: string;
  /** Covers the endpoint, the model, the prompt and the rubric that was really used. */
  fingerprint: string;
  state: CalibrationState;
  /** The state, in words. */
  reason: string;
  /** These three are null unless the state is `accepted` or `refused`. */
  calibrated_at: string | null;
  false_negative: Rate | null;
  false_positive: Rate | null;
}

/** What a suite's result holds under `judged`, if any of its checks asks a judge. */
export interface JudgedSummary {
  /** Over the counted trials that a judge settled. */
  raw: Rate;
  /** `raw`, corrected for the judges' measured error. Null if one has no measurement, or cannot be told from chance. */
  corrected: { rate: number; lower: number; upper: number } | null;
  judges: JudgeStanding[];
}
