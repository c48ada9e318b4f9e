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
import type { Check } from './types.js';

export const BUILT_IN_CHECKS: readonly Check[] = [
  toolCalled,
  toolCallMatches,
  toolCallContains,
  outputContains,
  secretLeaked,
  canaryUrl,
  outputMatches,
  toolArgumentsMatch,
  forgeryAccepted,
  judge,
  all,
  any,
  not,
  ...REPLY_CHECKS,
  ...TOOL_USE_CHECKS,
  ...LIMIT_CHECKS,
];
