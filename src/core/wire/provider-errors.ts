import { arrayOf, objectOf, stringOf } from '../../base/values.js';
import { codeOfProviderStatus } from '../fault/codes.js';
import { faultOf, type Fault } from '../fault/fault.js';
import { quotaFault } from '../fault/lasting.js';

const QUOTA_CODES = new Set(['insufficient_quota', 'billing_hard_limit_reached', 'billing_error', 'budget_exceeded']);
const OUTAGE_CODES = new Set(['overloaded_error', 'api_error', 'server_error', 'server_is_overloaded']);

const namesOf = (error: unknown): string[] => [objectOf(error).code, objectOf(error).type].map(stringOf);

/** Whether an `error` value says that the account's money or its quota for the day is used up. */
export function isOutOfQuota(error: unknown, status: number): boolean {
  const { code, message, details } = objectOf(error);
  // Google's limits by the minute and by the day differ only in the name of the quota.
  const quotas = arrayOf(details).flatMap((detail) => arrayOf(objectOf(detail).violations));
  return (
    status === 402 ||
    code === 402 ||
    namesOf(error).some((name) => QUOTA_CODES.has(name)) ||
    quotas.some((quota) => stringOf(objectOf(quota).quotaId).includes('PerDay')) ||
    // Anthropic gives it the type of any bad request, and Bedrock that of any rate limit.
    /^(Your credit balance is too low|Too many tokens per day)/.test(stringOf(message))
  );
}

/** A stream has sent its 200 by the time that the provider fails, so its `error` value may be all that tells. */
function isOutageError(error: unknown, status: number): boolean {
  const { code } = objectOf(error);
  if (status !== 200) return status === 408 || status >= 500;
  return (
    (typeof code === 'number' && code >= 500 && code < 600) || namesOf(error).some((name) => OUTAGE_CODES.has(name))
  );
}

export function faultOfError(error: unknown, status: number, summary: string, quote?: string): Fault {
  if (isOutOfQuota(error, status)) return quotaFault(`${summary}, for a quota that is used up`, quote);
  return faultOf(isOutageError(error, status) ? 'provider_down' : codeOfProviderStatus(status), summary, quote);
}
