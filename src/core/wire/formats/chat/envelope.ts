import type { JsonText } from '../../../../base/json-text.js';
import { stringOf, type JsonObject } from '../../../../base/values.js';
import { atTokenLimit, endedOddly, kindOfEnding } from '../../endings.js';
import { CALL_MISSING, filteredBy, type Trouble } from '../../trouble.js';
import type { Counters } from '../../usage.js';

export const COUNTERS: Counters = {
  input: ['prompt_tokens'],
  output: ['completion_tokens'],
  total: 'total_tokens',
  parts: {
    cached: ['prompt_tokens_details.cached_tokens', 'prompt_cache_hit_tokens'],
    cacheWrite: ['prompt_tokens_details.cache_write_tokens'],
    reasoning: ['completion_tokens_details.reasoning_tokens'],
  },
};

const FOR_CALLS = /^(tool_calls|function_call)$/;

/** A gateway may report a normal end, with the model's own word for it in `native_finish_reason`. */
export function finishOf({ finish_reason: finish, native_finish_reason: native }: JsonObject): string {
  const isMasked =
    kindOfEnding(stringOf(finish)) === 'normal' && /^(token_limit|broken)$/.test(kindOfEnding(stringOf(native)));
  return stringOf(isMasked ? native : finish);
}

export function troubleOfFinish(finish: string, hasCalls: boolean): Trouble {
  if (finish === '') return hasCalls ? {} : { ending: 'unstated' };
  const kind = kindOfEnding(finish);
  if (kind === 'filter') return filteredBy(finish);
  if (kind === 'token_limit') return atTokenLimit(hasCalls);
  if (kind !== 'normal') return endedOddly(finish, hasCalls);
  return /^(tool|function)/i.test(finish) && !hasCalls ? CALL_MISSING : {};
}

/** A reply left with no call must not say that it stopped for one. */
export function withPlainFinish(json: JsonText, position: number): JsonText {
  const path = ['choices', position, 'finish_reason'];
  return FOR_CALLS.test(stringOf(json.get(path))) ? json.set(path, 'stop') : json;
}
