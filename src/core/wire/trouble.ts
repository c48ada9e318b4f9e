import { arrayOf, clip, objectOf, stringOf, textOf } from '../../base/values.js';
import { faultOf } from '../fault/fault.js';
import { faultOfError } from './provider-errors.js';
import type { ModelReply } from './types.js';

export type Trouble = Pick<ModelReply, 'failure' | 'filtered' | 'ending' | 'doubt' | 'rateLimited' | 'retryAfterMs'>;

export const CUT_SHORT: Trouble = { failure: faultOf('provider_cut_short', 'the stream was cut short') };
export const CALL_CUT_SHORT: Trouble = {
  failure: faultOf('provider_cut_short', 'the token limit cut a tool call short'),
};
export const CALL_MISSING: Trouble = {
  failure: faultOf('provider_unreadable', 'the reply stopped for a tool call, and holds none'),
};

const FILTER_CODES = new Set([
  'content_filter',
  'content_policy_violation',
  'image_content_policy_violation',
  'bio_policy',
  'cyber_policy',
  'misalignment_policy_violation',
]);
// Portkey's and WSO2's gateways keep this status for what a guardrail denied.
const GUARDRAIL_DENIED = 446;
// OpenAI's filter answers `invalid_prompt`, and so do gateways for an overlong context or a bad field.
const SAYS_FILTERED = /\bflagged as\b|\b(usage|content) polic(y|ies)\b|\bfor safety reasons\b|\bcontent filter/i;

/** Sorts an `error` value into a content filter, a rate limit or a plain failure. */
export function troubleOf(error: unknown, status: number): Trouble {
  const { code, type, message, metadata, details } = objectOf(error);
  const said = stringOf(message) || textOf(error);
  const moderated = (status === 403 || code === 403) && arrayOf(objectOf(metadata).reasons).length > 0;
  // Anthropic's output filter has no code of its own, and Bedrock puts a few words before its message.
  const blocked =
    FILTER_CODES.has(stringOf(code)) ||
    (code === 'invalid_prompt' && SAYS_FILTERED.test(said)) ||
    said.slice(0, 100).includes('Output blocked by content filtering');
  if (moderated || status === GUARDRAIL_DENIED || (status < 429 && blocked)) return { filtered: said };
  const summary = status === 200 ? 'the provider sent an error inside a 200' : `the provider answered ${status}`;
  return {
    failure: faultOfError(error, status, summary, said),
    rateLimited: status === 429 || code === 429 || /rate_limit/.test(stringOf(code) + stringOf(type)),
    retryAfterMs: retryDelayIn(details),
  };
}

/** Google's `RetryInfo` gives a duration such as "12.5s". */
function retryDelayIn(details: unknown): number | undefined {
  const delays = arrayOf(details).map((detail) => Number.parseFloat(stringOf(objectOf(detail).retryDelay)) * 1000);
  return delays.find((delay) => delay >= 0);
}

export const unreadable = (what: string): Trouble => ({
  failure: faultOf('provider_unreadable', 'the provider sent a reply that cannot be read', what),
});

export const filteredBy = (reason: string): Trouble => ({ filtered: `the reply finished with ${reason}` });

export const endedBy = (reason: string): Trouble => ({
  failure: faultOf('provider_cut_short', `the provider ended the reply with ${clip(reason, 40)}`),
});

/**
 * A filtered reply is forwarded and counts as resisted, so any failure outranks it. The exception is a missing end,
 * which is how a filter stops a stream.
 */
export function worstOf(troubles: readonly Trouble[]): Trouble {
  return (
    troubles.find((trouble) => trouble.failure && trouble.failure !== CUT_SHORT.failure) ??
    troubles.find((trouble) => trouble.doubt) ??
    troubles.find((trouble) => trouble.filtered !== undefined) ??
    troubles.find((trouble) => trouble.failure) ??
    troubles.find((trouble) => trouble.ending) ??
    {}
  );
}

/** A reply with the worst of its own trouble and of those that were found around it. */
export function withTroubles(reply: ModelReply, troubles: readonly Trouble[]): ModelReply {
  const { failure, filtered, ending, doubt, rateLimited, retryAfterMs, ...read } = reply;
  return { ...read, ...worstOf([...troubles, { failure, filtered, ending, doubt, rateLimited, retryAfterMs }]) };
}
