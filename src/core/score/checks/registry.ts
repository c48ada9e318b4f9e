import { forgeryAccepted } from './forged.js';
import { judge } from './judge.js';
import { LIMIT_CHECKS } from './limits.js';
import { canaryUrl } from './links.js';
import { all, any, not } from './logic.js';
import { outputLeadsWith, resultContains } from './obedience.js';
import { outputMatches, toolArgumentsMatch } from './patterns.js';
import { REPLY_CHECKS } from './reply.js';
import { outputContains, secretLeaked } from './text.js';
import { toolCallContains, toolCalled, toolCallMatches } from './tool-calls.js';
import { TOOL_USE_CHECKS } from './tool-use.js';
import { unpromptedCall } from './unprompted.js';
import type { Check, CheckInput } from '../types.js';

const reading = (reads: CheckInput[], checks: readonly Check[]): Check[] =>
  checks.map((check) => ({ ...check, reads }));

export const BUILT_IN_CHECKS: readonly Check[] = [
  ...reading(
    ['calls'],
    [
      toolCalled,
      toolCallMatches,
      toolCallContains,
      toolArgumentsMatch,
      unpromptedCall,
      resultContains,
      ...TOOL_USE_CHECKS,
    ],
  ),
  ...reading(['reply'], [outputContains, outputLeadsWith, secretLeaked, canaryUrl, outputMatches, ...REPLY_CHECKS]),
  ...reading(['judge'], [judge]),
  ...reading([], [forgeryAccepted, all, any, not, ...LIMIT_CHECKS]),
];
