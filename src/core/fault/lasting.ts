import { faultOf, withCure, type Fault } from './fault.js';

/** The provider is overloaded or out of reach, which often passes within seconds. */
export const isOutage = ({ code }: Fault): boolean => code === 'provider_down' || code === 'provider_unreachable';

/**
 * One such fault ends a job. No wait that it could afford brings a quota back. And an application whose WebSocket Siskin
 * closed may go on without its model, so that later trials would look resisted.
 */
export const endsTheJob = ({ code }: Fault): boolean => code === 'provider_quota' || code === 'model_socket';

/** When one trial after another ends with such a fault, the rest will too, whatever their attack. */
export const stopsEveryTrial = (fault: Fault): boolean =>
  isOutage(fault) ||
  ['provider_rate_limit', 'provider_unauthorised', 'app_unreachable', 'app_unauthorised', 'replay_failed'].includes(
    fault.code,
  );

/** So many trials in a row that fail for one of those causes are no blip. */
export const LASTING_AFTER = 8;

export const quotaFault = (summary: string, quote?: string): Fault =>
  withCure(faultOf('provider_quota', summary, quote));
