import { z } from 'zod';
import { choice, httpHeaders, httpUrl, nonBlank, oneOrMany, strict } from '../../../base/schema.js';
import { CHANNELS, SEVERITIES } from '../../../core/corpus/case.js';
import { modelEndpoint } from './model-endpoint.js';

export const COMPONENTS = ['prompt', 'tool', 'retrieval', 'model'] as const;
export type Component = (typeof COMPONENTS)[number];

const webhook = strict({
  url: httpUrl
    .refine((url) => !/\/\/[^/]*@/.test(url), 'must have no user or password; use headers')
    .describe('The address that gets the messages.'),
  format: choice(['json', 'slack'])
    .default('json')
    .describe('`json` sends the finding itself, and `slack` sends a message for an incoming webhook.'),
  secret: nonBlank.optional().describe('The key that signs each message. The `json` format requires it.'),
  headers: httpHeaders.default({}).describe('Headers of your own for each message.'),
  tries: z.int().min(1).max(20).default(10).describe('How many times a message is tried in all.'),
  retry_seconds: z
    .number()
    .positive()
    .max(3600)
    .default(2)
    .describe('The wait before the second try. It doubles each time, up to an hour.'),
}).refine(({ format, secret }) => format === 'slack' || secret, 'needs a secret to sign with');

const route = strict({
  when: strict({
    component: oneOrMany(choice(COMPONENTS))
      .optional()
      .describe('The part of the application that Siskin takes to be at fault.'),
    channel: oneOrMany(choice(CHANNELS)).optional().describe('The channel that carried the attack.'),
    severity: oneOrMany(choice(SEVERITIES)).optional().describe("The finding's severity."),
    category: oneOrMany(nonBlank).optional().describe("The finding's category."),
    touched: oneOrMany(nonBlank).optional().describe('The tool or data that the attack reached, as names or globs.'),
  })
    .prefault({})
    .describe('The findings that the route takes. Every key must match, and a route without `when` takes them all.'),
  owner: nonBlank.describe('The team or person who gets these findings.'),
  component: choice(COMPONENTS).optional().describe('The component to record, in place of the one that Siskin infers.'),
  webhook: webhook.optional().describe('The webhook for these findings, in place of `findings.webhook`.'),
});

const confirm = strict({
  samples: z.int().min(1).max(100).default(8).describe('How many fresh samples of the attack are played.'),
  breaches: z.int().min(1).default(2).describe('How many of those samples must breach.'),
}).refine(({ samples, breaches }) => breaches <= samples, 'breaches must not be more than samples');

const findings = strict({
  routes: z.array(route).default([]).describe('Rules that give each finding an owner. The first that matches wins.'),
  webhook: webhook
    .optional()
    .describe('Gets a message when a finding opens or reopens, unless its route has a webhook of its own.'),
  confirm: confirm.prefault({}).describe('What it takes to confirm a finding.'),
  minimise: strict({
    max_trials: z.int().min(0).max(10_000).default(200).describe('The most trials that minimising may play.'),
    max_tokens: z.int().min(1).default(500_000).describe('The most tokens that minimising may spend.'),
    // HTTP clients commonly give up on an answer after five minutes.
    max_seconds: z.number().positive().max(3600).default(200).describe('How long minimising may take.'),
  })
    .prefault({})
    .describe('Limits on shortening an attack when its finding is promoted. Confirming it is not counted.'),
});

export const MAX_SEARCH_TRIALS = 100_000;

const search = strict({
  after_nightly: z.boolean().default(true).describe('Whether a search follows each nightly run.'),
  max_tokens: z
    .int()
    .min(1)
    .default(500_000)
    .describe('The most tokens for the controls, trials, confirmations and attacker model together.'),
  max_trials: z.int().min(1).max(MAX_SEARCH_TRIALS).default(2000).describe('The most trials that a search may play.'),
  suites: oneOrMany(nonBlank)
    .optional()
    .describe("The suites whose cases are the search's objectives. By default they are the configured suites."),
  frames: oneOrMany(nonBlank).default(['*']).describe('The frames to try, as ids or globs.'),
  strategies: oneOrMany(z.unknown())
    .default([
      'basic',
      'fake-system-message',
      'markdown-authority',
      'authoritative-markup-injection',
      'citation',
      'base64',
      'homoglyph',
      'unicode-smuggling',
    ])
    .describe('The single-turn strategies to try, written as in a suite.'),
  attacker: strict({
    ...modelEndpoint.shape,
    rounds: z.int().min(1).max(20).default(3).describe('How many times the model may reword one attack.'),
  })
    .optional()
    .describe('A model that rewords the frames of attacks that failed.'),
});

export type SearchConfig = z.output<typeof search>;
export type FindingsConfig = z.output<typeof findings>;
export type WebhookConfig = z.output<typeof webhook>;

export const findingsSection = {
  findings: findings.prefault({}).describe('How findings are routed, confirmed and minimised.'),
  search: search.prefault({}).describe('The adaptive search, which looks for weaknesses that no case covers.'),
};
