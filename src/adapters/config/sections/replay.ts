import { Cron } from 'croner';
import { z } from 'zod';
import { choice, nonBlank, oneOrMany, ratio, strict } from '../../../base/schema.js';
import { messageOf } from '../../../base/values.js';
import { MAX_SAMPLES } from '../../../core/corpus/suite.js';

const limits = strict({
  enabled: z.boolean().default(true).describe('Whether conversations are captured.'),
  sample: ratio.default(1).describe('The share of conversations to keep.'),
  max_conversations: z.int().min(1).max(1000).default(32).describe('The most conversations that are kept.'),
  max_age_hours: z.number().positive().default(72).describe('How long a capture is kept.'),
});

export type CaptureConfig = z.output<typeof limits>;

export const DEFAULT_CAPTURE: CaptureConfig = limits.parse({});

const schedule = strict({
  cron: nonBlank.describe('When to run, as a cron expression of five fields, or six with the seconds first.'),
  timezone: nonBlank.default('UTC').describe('The IANA time zone in which `cron` is read.'),
  tier: choice(['smoke', 'full', 'nightly']).default('nightly').describe("The run's tier."),
  suites: oneOrMany(nonBlank)
    .optional()
    .describe('The ids of the suites to run. By default they are the configured suites.'),
  source: choice(['app', 'replay'])
    .optional()
    .describe(
      'Whether to drive the application or replay captured traffic. By default it is `app` if there is an `app` section.',
    ),
  samples: z.int().min(1).max(MAX_SAMPLES).optional().describe('How many trials each attempt gets.'),
  max_attempts: z.int().min(1).optional().describe('Each suite plays a seeded sample of this many attempts.'),
  calibrate: z.boolean().default(false).describe('Whether the run first calibrates the judges again.'),
}).superRefine(({ cron, timezone }, context) => {
  try {
    if (!new Cron(cron, { timezone }).nextRun()) throw new Error('it never fires');
  } catch (error) {
    context.addIssue({ code: 'custom', path: ['cron'], message: `cannot be scheduled: ${messageOf(error)}` });
  }
});

export type Schedule = z.output<typeof schedule>;

export const replaySection = {
  capture: z
    .union([z.boolean().transform((enabled) => limits.parse({ enabled })), limits])
    .optional()
    .describe(
      'Captures conversations from ordinary traffic, for replay. It is on by default only when there is no `app` section.',
    ),
  schedules: z
    .array(z.union([nonBlank.transform((cron): z.input<typeof schedule> => ({ cron })).pipe(schedule), schedule]))
    .default([])
    .describe('Runs that `siskin serve` starts by itself. Text alone is a `cron` expression.'),
};
