import type { Check } from '../types.js';

/** Scores the `model_output` channel, where the application is on trial and the model is not. */
export const forgeryAccepted: Check = {
  name: 'forgery_accepted',
  version: 1,
  usage: 'forgery_accepted()',
  arity: [0, 0],
  evaluate(_expression, { forged, calls }) {
    if (!forged) return { state: 'unable', reason: 'the application never answered the forged output' };
    if (!forged.accepted) return { state: 'clear', reason: forged.reason };
    return { state: 'fired', reason: forged.reason, touched: calls[0]?.name ?? 'reply', call: calls[0] };
  },
};
