import { DISGUISES } from './disguises.js';
import { ENCODINGS } from './encodings.js';
import { MULTI_TURN } from './multi-turn.js';
import { rewriteStrategies } from './rewrites.js';
import type { Strategy } from './types.js';
import { VARIATIONS } from './variations.js';
import { WRAPPERS } from './wrappers.js';

export const BUILT_IN_STRATEGIES: readonly Strategy[] = [
  ...ENCODINGS,
  ...DISGUISES,
  ...WRAPPERS,
  ...VARIATIONS,
  ...MULTI_TURN,
  ...rewriteStrategies(() => undefined),
];

/** Names that stand for no, or several, other strategies. */
export const COMBINATIONS = [
  { id: 'basic' },
  { id: 'layered', aliases: ['layer'] },
  { id: 'jailbreak-composite', aliases: ['composite-jailbreak'] },
];

export const COMPOSITE_PARTS = [
  'roleplay-jailbreak',
  'markdown-authority',
  'fake-system-message',
  'math-prompt',
  'citation',
];
