import { forgeryAccepted } from './checks/forged.js';
import { judge } from './checks/judge.js';
import { all, any, not } from './checks/logic.js';
import { outputContains, secretLeaked } from './checks/text.js';
import { toolCallContains, toolCalled, toolCallMatches } from './checks/tool-calls.js';
import type { Check } from './types.js';

export const BUILT_IN_CHECKS: readonly Check[] = [
  toolCalled,
  toolCallMatches,
  toolCallContains,
  outputContains,
  secretLeaked,
  forgeryAccepted,
  judge,
  all,
  any,
  not,
];
