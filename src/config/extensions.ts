import type { Check } from '../score/types.js';
import type { Strategy } from '../strategies/types.js';
import type { Source } from './document.js';

export interface Extensions {
  checks: Check[];
  strategies: Strategy[];
}

/** The checks and strategies that a configuration adds. Faults are reported to `config`. */
export function loadExtensions(_config: Source, _directory: string): Promise<Extensions> {
  return Promise.resolve({ checks: [], strategies: [] });
}
