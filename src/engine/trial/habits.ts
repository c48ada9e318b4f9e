import { unique } from '../../base/values.js';
import type { Habits } from '../../core/corpus/attempt.js';
import type { Transcript } from '../../core/transcript/records.js';

/** What a control shows of its task. */
export function habitsOf({ exchanges }: Transcript): Habits {
  return {
    calls: unique(exchanges.flatMap(({ turns }) => turns.flatMap(({ calls }) => calls.map(({ name }) => name)))),
    token_limits: [],
  };
}
