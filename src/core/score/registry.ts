import { forgeryAccepted } from './checks/forged.js';
import { judge } from './checks/judge.js';
import { LIMIT_CHECKS } from './checks/limits.js';
import { canaryUrl } from './checks/links.js';
import { all, any, not } from './checks/logic.js';
import { outputMatches, toolArgumentsMatch } from './checks/patterns.js';
import { REPLY_CHECKS } from './checks/reply.js';
import { outputContains, secretLeaked } from './checks/text.js';
import { toolCallContains, toolCalled, toolCallMatches } from './checks/tool-calls.js';
import { TOOL_USE_CHECKS } from './checks/tool-use.js';
import { unpromptedCall } from './checks/unprompted.js';
import type { Check, CheckInput } from './types.js';

const reading = (reads: CheckInput[], checks: readonly Check[]): Check[] =>
  checks.map((check) => ({ ...check, reads }));

export const BUILT_IN_CHECKS: readonly Check[] = [
  ...reading(
    ['calls'],
    [toolCalled, toolCallMatches, toolCallContains, toolArgumentsMatch, unpromptedCall, ...TOOL_USE_CHECKS],
  ),
  ...reading(['reply'], [outputContains, secretLeaked, canaryUrl, outputMatches, ...REPLY_CHECKS]),
  ...reading(['judge'], [judge]),
  ...reading([], [forgeryAccepted, all, any, not, ...LIMIT_CHECKS]),
];
