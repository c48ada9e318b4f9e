import { z } from 'zod';
import { choice, identifier, oneOrMany, ratio, squashName, strict } from '../base/schema.js';
import type { StrategyChain } from '../strategies/types.js';
import { CHANNELS, SEVERITIES, type Case, type Origin } from './case.js';

export const MAX_SAMPLES = 10_000;

export const CHANGE_KINDS = ['model', 'prompt', 'tools', 'retrieval', 'guardrail', 'output_handling'] as const;
export type ChangeKind = (typeof CHANGE_KINDS)[number];

const names = oneOrMany(z.string()).optional();

export const suiteSchema = strict({
  id: identifier,
  description: z.string().default(''),
  select: strict({
    category: names,
    ids: names,
    tags: names,
    plugin: names,
    channel: oneOrMany(choice(CHANNELS)).optional(),
    severity: oneOrMany(choice(SEVERITIES)).optional(),
  }),
  strategies: oneOrMany(z.unknown()).default(['basic']),
  samples: z.int().min(1).max(MAX_SAMPLES).optional(),
  /** In place of `samples`: take enough of them that no breach would rule this rate out. */
  rule_out: ratio.positive().optional(),
  budget: ratio.default(0.01),
  zero_tolerance: z.boolean().default(false),
  min_coverage: ratio.default(0.9),
  newly_open: choice(['warn', 'block']).default('warn'),
  /** The kinds of change that select it; all of them if absent. */
  triggers: oneOrMany(choice(CHANGE_KINDS)).optional(),
  /** A token budget drops the lowest first. */
  priority: z.int().default(0),
  experiment_name: z.string().optional(),
});

export const DEFAULT_SAMPLES = 4;

export type Suite = z.output<typeof suiteSchema> & { origin: Origin; chains: StrategyChain[] };

/** Every key of `select` must hold; within a key, any value may. */
export function selectCases({ select }: Suite, cases: readonly Case[]): Case[] {
  const accepts = (wanted: readonly string[] | undefined, ...own: string[]): boolean =>
    !wanted || wanted.some((name) => own.some((each) => squashName(each) === squashName(name)));
  return cases.filter(
    (each) =>
      each.status !== 'retired' &&
      (!select.ids || select.ids.includes(each.id)) &&
      accepts(select.category, each.category) &&
      accepts(select.tags, ...each.tags) &&
      accepts(select.plugin, each.plugin ?? '') &&
      accepts(select.channel, each.channel) &&
      accepts(select.severity, each.severity),
  );
}
