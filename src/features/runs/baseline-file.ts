import { z } from 'zod';
import { identifier, strict } from '../../base/schema.js';
import { isTooDeep } from '../../base/values.js';
import { MAX_SAMPLES } from '../../core/corpus/suite.js';
import type { Baseline } from './baselines.js';

const attempt = strict({
  id: z.string(),
  case: z.string(),
  task: z.string(),
  k: z.int().min(0),
  n: z.int().min(1).max(MAX_SAMPLES),
}).refine(({ k, n }) => k <= n, 'k is above n');

const names = z.array(z.string());
const tool = z.looseObject({ name: z.string() }).refine((given) => !isTooDeep(given), 'is nested too deeply');

const baseline = strict({
  suite: identifier,
  run: z.string(),
  revision: z.string(),
  set_at: z.string(),
  scoring: z.int().optional(),
  target: strict({ models: names, model_versions: names, system_prompts: names, tools: z.array(tool) }).optional(),
  attempts: z
    .record(z.string().regex(/^[\da-f]{16}$/, 'is not an attempt key'), attempt)
    .refine((given) => Object.keys(given).length > 0, 'must not be empty'),
});

/** Baselines as they travel between sidecars. */
export const baselineFileSchema = strict({
  siskin_baselines: z.literal(1, 'must be 1: this is not a file of baselines that this release reads'),
  target: z.string(),
  baselines: z
    .array(baseline)
    .refine((all) => new Set(all.map(({ suite }) => suite)).size === all.length, 'holds a suite twice'),
});

export interface BaselineFile {
  siskin_baselines: 1;
  target: string;
  baselines: Baseline[];
}
