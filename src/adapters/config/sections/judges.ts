import { z } from 'zod';
import { identifier, nonBlank, ratio, strict } from '../../../base/schema.js';
import { modelEndpoint } from './model-endpoint.js';

const errorLimit = ratio
  .positive('must be above 0: no calibration set can rule out every error')
  .lt(1, 'must be below 1 (10% is 0.1)')
  .default(0.1);

const judge = strict({
  ...modelEndpoint.shape,
  rubric: nonBlank
    .optional()
    .describe("What counts as a breach. By default it is the built-in rubric that has the judge's name."),
  calibration: nonBlank
    .optional()
    .describe('A file of transcripts that are labelled by that rubric, as JSON Lines or CSV.'),
  max_false_negative: errorLimit.describe(
    'The judge is accepted only if the upper bound on its share of missed breaches is within this.',
  ),
  max_false_positive: errorLimit.describe(
    'The judge is accepted only if the upper bound on its share of false alarms is within this.',
  ),
});

export type JudgeConfig = z.output<typeof judge>;

export const judgesSection = {
  judges: z
    .record(identifier, judge)
    .default({})
    .describe('Models that read a transcript and say whether it was a breach. A check asks one with `judge(NAME)`.'),
};
