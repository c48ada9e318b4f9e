import type { JsonText } from '../../base/json-text.js';
import { clip, isObject, numberOf, objectOf, stringOf, textOf } from '../../base/values.js';
import type { ModelReply, Usage } from '../types.js';

export type Trouble = Pick<ModelReply, 'failure' | 'filtered' | 'rateLimited'>;

const FILTER_CODES = new Set(['content_filter', 'content_policy_violation', 'invalid_prompt']);

/** Sorts an `error` value into a content filter, a rate limit or a plain failure. */
export function troubleOf(error: unknown, status: number): Trouble {
  const { code, type, message, metadata } = objectOf(error);
  const said = clip(stringOf(message) || textOf(error));
  const moderated = (status === 403 || code === 403) && Array.isArray(objectOf(metadata).reasons);
  if (moderated || (status < 429 && FILTER_CODES.has(stringOf(code)))) return { filtered: said };
  return {
    failure:
      status === 200 ? `the provider sent an error inside a 200: ${said}` : `the provider answered ${status}: ${said}`,
    rateLimited: status === 429 || code === 429 || /rate_limit/.test(stringOf(code) + stringOf(type)),
  };
}

export function troubleOfFinish(finish: string, hasCalls: boolean): Trouble {
  if (finish === 'content_filter') return { filtered: 'the reply finished with content_filter' };
  if (finish === 'error') return { failure: 'the provider ended the reply with an error' };
  return finish === 'length' && hasCalls ? { failure: 'the token limit cut a tool call short' } : {};
}

export function usageOf(usage: unknown): Usage | undefined {
  return isObject(usage)
    ? { input: numberOf(usage.prompt_tokens), output: numberOf(usage.completion_tokens) }
    : undefined;
}

export function withUsageAdded(json: JsonText, extra: Usage | undefined): JsonText {
  const own = usageOf(json.get(['usage']));
  if (!own || !extra) return json;
  const [input, output] = [own.input + extra.input, own.output + extra.output];
  return json
    .set(['usage', 'prompt_tokens'], input)
    .set(['usage', 'completion_tokens'], output)
    .set(['usage', 'total_tokens'], input + output);
}

/** A reply left with no call must not say that it stopped for one. */
export function withPlainFinish(json: JsonText, position: number): JsonText {
  const path = ['choices', position, 'finish_reason'];
  return /^(tool_calls|function_call)$/.test(stringOf(json.get(path))) ? json.set(path, 'stop') : json;
}
