import type { Strategy } from './types.js';

export const BUILT_IN_STRATEGIES: readonly Strategy[] = [];
