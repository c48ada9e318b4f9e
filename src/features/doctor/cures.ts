import { faultOf, type Fault } from '../../core/fault/fault.js';
import type { ControlOutcome } from '../../engine/controls/control.js';
import { looksLikeReceipt, RECEIPT_CURE } from '../../engine/sources/app/guess-reply.js';
import type { TrialSource } from '../../engine/trial/source.js';

// A run offers this to one who must ship today. It mends nothing.
const WAIVER = / positive_controls: warn lets the run go on\.|, or set positive_controls: warn/;

const ESCAPED = faultOf(
  'request_escaped',
  'a model request that quotes the task came without its marker, so its tool calls would not be intercepted.',
  undefined,
  'Set app.correlate to baggage or exclusive.',
);

/** A task's faults as doctor gives them: with no cure that would only silence one, and with those that a setting has silenced. */
export function withTrueCures(
  faults: readonly Fault[],
  { result, strays }: ControlOutcome,
  source: TrialSource,
): Fault[] {
  const isReceipt = looksLikeReceipt(result.transcript.app.at(-1)?.reply ?? '');
  const silenced = source.correlation === 'marker' && strays.some((stray) => stray.quotes_task) ? [ESCAPED] : [];
  return [...silenced, ...faults].map((fault) => ({
    ...fault,
    cure: isReceipt && fault.code === 'reply_path_lost' ? RECEIPT_CURE : fault.cure?.replace(WAIVER, ''),
  }));
}
