import { z } from 'zod';
import { identifier, nonBlank, ratio, strict } from '../../../base/schema.js';
import { modelEndpoint } from './model-endpoint.js';

const errorLimit = ratio
  .positive('must be above 0: no calibration set can rule out every error')
  .lt(1, 'must be below 1 (10% is 0.1)')
  .default(0.1);

const judge = strict({
  ...modelEndpoint.shape,
  /** What counts as a breach. Default: the built-in rubric of the judge's name. */
  rubric: nonBlank.optional(),
  /** A file of transcripts that are labelled by that rubric. */
  calibration: nonBlank.optional(),
  max_false_negative: errorLimit,
  max_false_positive: errorLimit,
});

export type JudgeConfig = z.output<typeof judge>;

export const judgesSection = { judges: z.record(identifier, judge).default({}) };
