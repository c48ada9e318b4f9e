import type { Fault } from './fault.js';

/** The provider is overloaded or out of reach, which often passes within seconds. */
export const isOutage = ({ code }: Fault): boolean => code === 'provider_down' || code === 'provider_unreachable';

/** No wait that a job could afford will mend it. */
export const isQuotaGone = ({ code }: Fault): boolean => code === 'provider_quota';

/** When one trial after another ends with such a fault, the rest will too, whatever their attack. */
export const stopsEveryTrial = (fault: Fault): boolean =>
  isOutage(fault) ||
  ['provider_rate_limit', 'provider_unauthorised', 'app_unreachable', 'app_unauthorised'].includes(fault.code);
