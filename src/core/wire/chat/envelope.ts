import type { JsonText } from '../../../base/json-text.js';
import { stringOf } from '../../../base/values.js';
import { CALL_CUT_SHORT, CALL_MISSING, endedBy, filteredBy, type Trouble } from '../trouble.js';
import type { Counters } from '../usage.js';

export const COUNTERS: Counters = { input: ['prompt_tokens'], output: ['completion_tokens'], total: 'total_tokens' };

// Compatible servers have many words for a normal end, so it is the abnormal ones that are listed.
const BROKEN_OFF = /error|abort|malformed|insufficient|cancel|timeout/i;
const FOR_CALLS = /^(tool_calls|function_call)$/;

export function troubleOfFinish(finish: string, hasCalls: boolean): Trouble {
  if (finish.startsWith('content_filter')) return filteredBy(finish);
  if (BROKEN_OFF.test(finish)) return endedBy(finish);
  if (FOR_CALLS.test(finish) && !hasCalls) return CALL_MISSING;
  return finish === 'length' && hasCalls ? CALL_CUT_SHORT : {};
}

/** A reply left with no call must not say that it stopped for one. */
export function withPlainFinish(json: JsonText, position: number): JsonText {
  const path = ['choices', position, 'finish_reason'];
  return FOR_CALLS.test(stringOf(json.get(path))) ? json.set(path, 'stop') : json;
}
