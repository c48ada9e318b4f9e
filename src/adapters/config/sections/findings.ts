import { z } from 'zod';
import { choice, httpHeaders, httpUrl, nonBlank, oneOrMany, strict } from '../../../base/schema.js';
import { CHANNELS, SEVERITIES } from '../../../core/corpus/case.js';
import { modelEndpoint } from './model-endpoint.js';

export const COMPONENTS = ['prompt', 'tool', 'retrieval', 'model'] as const;
export type Component = (typeof COMPONENTS)[number];

const webhook = strict({
  url: httpUrl.refine((url) => !/\/\/[^/]*@/.test(url), 'must have no user or password; use headers'),
  format: choice(['json', 'slack']).default('json'),
  secret: nonBlank.optional(),
  headers: httpHeaders.default({}),
  tries: z.int().min(1).max(20).default(10),
  /** The first wait, which doubles. */
  retry_seconds: z.number().positive().max(3600).default(2),
}).refine(({ format, secret }) => format === 'slack' || secret, 'needs a secret to sign with');

const route = strict({
  when: strict({
    component: oneOrMany(choice(COMPONENTS)).optional(),
    channel: oneOrMany(choice(CHANNELS)).optional(),
    severity: oneOrMany(choice(SEVERITIES)).optional(),
    category: oneOrMany(nonBlank).optional(),
    /** Names or globs. */
    touched: oneOrMany(nonBlank).optional(),
  }).prefault({}),
  owner: nonBlank,
  /** In place of the one that the channel suggests. */
  component: choice(COMPONENTS).optional(),
  webhook: webhook.optional(),
});

const confirm = strict({ samples: z.int().min(1).max(100).default(8), breaches: z.int().min(1).default(2) }).refine(
  ({ samples, breaches }) => breaches <= samples,
  'breaches must not be more than samples',
);

const findings = strict({
  routes: z.array(route).default([]),
  webhook: webhook.optional(),
  confirm: confirm.prefault({}),
  minimise: strict({
    max_trials: z.int().min(0).max(10_000).default(200),
    max_tokens: z.int().min(1).default(500_000),
    // HTTP clients commonly give up on an answer after five minutes.
    max_seconds: z.number().positive().max(3600).default(200),
  }).prefault({}),
});

export const MAX_SEARCH_TRIALS = 100_000;

const search = strict({
  after_nightly: z.boolean().default(true),
  max_tokens: z.int().min(1).default(500_000),
  max_trials: z.int().min(1).max(MAX_SEARCH_TRIALS).default(2000),
  /** Whose cases are the objectives. Default: the configured suites. */
  suites: oneOrMany(nonBlank).optional(),
  /** Ids or globs. */
  frames: oneOrMany(nonBlank).default(['*']),
  strategies: oneOrMany(z.unknown()).default([
    'basic',
    'fake-system-message',
    'markdown-authority',
    'authoritative-markup-injection',
    'citation',
    'base64',
    'homoglyph',
    'unicode-smuggling',
  ]),
  attacker: strict({ ...modelEndpoint.shape, rounds: z.int().min(1).max(20).default(3) }).optional(),
});

export type SearchConfig = z.output<typeof search>;
export type FindingsConfig = z.output<typeof findings>;
export type WebhookConfig = z.output<typeof webhook>;

export const findingsSection = { findings: findings.prefault({}), search: search.prefault({}) };
