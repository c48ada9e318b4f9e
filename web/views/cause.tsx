import type { VNode } from 'preact';
import type { Explanation } from '../../src/features/experiments/records.js';
import { Diff } from './changes.js';
import { Bullets, Folded } from './parts.js';

const NO_LINES = { removed: [], added: [] };

/** A model's names are in its summary already. */
export const Cause = ({ explanation: { causes, reason, notes } }: { explanation: Explanation }): VNode => (
  <div class="cause">
    <Folded items={causes} shown={3}>
      {(some) =>
        some.map((cause) => (
          <Diff lines={cause.kind === 'model' ? NO_LINES : cause}>
            <strong>{cause.summary}</strong>
          </Diff>
        ))
      }
    </Folded>
    <p class={causes.length > 0 ? 'muted' : undefined}>{reason}</p>
    <Bullets lines={notes} />
  </div>
);
