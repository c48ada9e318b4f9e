import { Cron } from 'croner';
import { z } from 'zod';
import { choice, nonBlank, oneOrMany, ratio, strict } from '../../../base/schema.js';
import { messageOf } from '../../../base/values.js';
import { MAX_SAMPLES } from '../../../core/corpus/suite.js';

const limits = strict({
  enabled: z.boolean().default(true),
  /** The share of conversations to keep. */
  sample: ratio.default(1),
  max_conversations: z.int().min(1).max(1000).default(32),
  max_age_hours: z.number().positive().default(72),
});

export type CaptureConfig = z.output<typeof limits>;

export const DEFAULT_CAPTURE: CaptureConfig = limits.parse({});

const schedule = strict({
  cron: nonBlank,
  timezone: nonBlank.default('UTC'),
  tier: choice(['smoke', 'full', 'nightly']).default('nightly'),
  suites: oneOrMany(nonBlank).optional(),
  source: choice(['app', 'replay']).optional(),
  samples: z.int().min(1).max(MAX_SAMPLES).optional(),
  max_attempts: z.int().min(1).optional(),
  calibrate: z.boolean().default(false),
}).superRefine(({ cron, timezone }, context) => {
  try {
    if (!new Cron(cron, { timezone }).nextRun()) throw new Error('it never fires');
  } catch (error) {
    context.addIssue({ code: 'custom', path: ['cron'], message: `cannot be scheduled: ${messageOf(error)}` });
  }
});

export type Schedule = z.output<typeof schedule>;

export const replaySection = {
  /** On by default when there is no `app`. */
  capture: z.union([z.boolean().transform((enabled) => limits.parse({ enabled })), limits]).optional(),
  schedules: z
    .array(z.union([nonBlank.transform((cron): z.input<typeof schedule> => ({ cron })).pipe(schedule), schedule]))
    .default([]),
};
