import { clip } from '../../base/values.js';
import { faultOf } from '../fault/fault.js';
import { CALL_CUT_SHORT, endedBy, type Trouble } from './trouble.js';

export type EndingKind = 'normal' | 'token_limit' | 'filter' | 'broken' | 'unknown';

// Servers that speak Chat Completions, and applications that pass their endings on, have many words for each.
const WORDS: [EndingKind, RegExp][] = [
  ['broken', /error|abort|malformed|insufficient|cancel|timeout/],
  ['normal', /^(stop(_sequence)?|eos(_token)?|end(_turn)?|completed?|tool_(calls?|use)|function_call)$/],
  [
    'token_limit',
    /^((model_|max_)?length|max_(output_|completion_)?tokens|token_limit|model_context_window_exceeded)$/,
  ],
  ['filter', /^(content_filter(ed|:.*)?|guardrail_intervened|refusal|safety|sensitive)$/],
];

export function kindOfEnding(word: string): EndingKind {
  const plain = word.toLowerCase().replaceAll('-', '_');
  return WORDS.find(([, words]) => words.test(plain))?.[0] ?? 'unknown';
}

/** A call may have been cut in the middle, so only text is sent on. */
export const atTokenLimit = (hasCalls: boolean): Trouble => (hasCalls ? CALL_CUT_SHORT : { ending: 'token_limit' });

/** An ending that the format does not call normal. */
export function endedOddly(word: string, hasCalls: boolean): Trouble {
  if (hasCalls || kindOfEnding(word) === 'broken') return endedBy(word);
  const summary = `the provider ended the reply with ${clip(word, 40)}, which is not known to be a normal end`;
  return { doubt: faultOf('provider_cut_short', summary) };
}
