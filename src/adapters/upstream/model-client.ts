import type { Dispatcher } from 'undici';
import { UserError } from '../../base/errors.js';
import { retryAfterMs, withoutEndingSlashes } from '../../base/http.js';
import { credentialsOf, publicUrl, redact } from '../../base/redact.js';
import { clip, messageOf, objectOf, parseJson } from '../../base/values.js';
import type { ModelEndpoint } from '../config/sections/model-endpoint.js';
import { errorIn, ONE_SHOT_FORMATS, oneShotFormatOf, type Prompt } from '../../core/wire/formats/one-shot.js';
import { isOutOfQuota } from '../../core/wire/provider-errors.js';
import { fetchWhole } from './client.js';
import { LinkedAbort } from './linked-abort.js';
import { retrying } from './retry.js';
import type { Usage } from '../../core/wire/types.js';

const TRIES = 4;
const FIRST_WAIT_MS = 250;
const LONGEST_WAIT_MS = 60_000;

export interface ModelAnswer {
  text: string;
  /** Over all tries, as the provider counted them. */
  tokens: number;
  /** Of the try that answered. */
  usage?: Usage | undefined;
}

/** The model gave no usable answer. The message holds no credential. */
export class ModelError extends UserError {
  constructor(
    message: string,
    /** What the failed tries cost. */
    readonly tokens: number,
    readonly isQuotaGone = false,
  ) {
    super(message);
  }
}

type Try =
  | ModelAnswer
  | { failure: string; tokens: number; transient: boolean; isQuotaGone?: boolean; waitMs?: number | undefined };

/**
 * Asks a model one question. Rate limits, server errors and lost connections are tried again; a time-out is not.
 * Rejects with a ModelError, or with the signal's reason once that aborts.
 */
export async function askModel(
  agent: Dispatcher,
  endpoint: ModelEndpoint,
  prompt: Prompt,
  signal: AbortSignal,
): Promise<ModelAnswer> {
  const credentials = credentialsOf(endpoint.headers, endpoint.url);
  const tries = await retrying(() => tryOnce(agent, endpoint, prompt, signal), waitAfter, signal);
  const [last] = tries;
  const tokens = tries.reduce((total, each) => total + each.tokens, 0);
  if ('text' in last) return { text: redact(last.text, credentials), tokens, usage: last.usage };
  const failure = clip(redact(last.failure, credentials), 300);
  const count = tries.length > 1 ? ` (${tries.length} tries)` : '';
  throw new ModelError(`${publicUrl(endpoint.url)}: ${failure}${count}`, tokens, last.isQuotaGone);
}

function waitAfter(result: Try, tries: number): number | undefined {
  if ('text' in result || !result.transient || result.isQuotaGone || tries === TRIES) return undefined;
  const wait = result.waitMs ?? FIRST_WAIT_MS * 2 ** (tries - 1) * (0.5 + Math.random());
  return wait > LONGEST_WAIT_MS ? undefined : wait;
}

async function tryOnce(agent: Dispatcher, endpoint: ModelEndpoint, prompt: Prompt, signal: AbortSignal): Promise<Try> {
  const format = ONE_SHOT_FORMATS[endpoint.format ?? oneShotFormatOf(endpoint.url)];
  const { origin, pathname, search } = new URL(endpoint.url);
  const configured = Object.entries(endpoint.headers).map(([name, value]) => [name.toLowerCase(), value] as const);
  const deadline = new LinkedAbort([signal], endpoint.timeout_seconds);
  try {
    const { status, headers, body, broken } = await fetchWhole(agent, {
      url: origin + format.path(withoutEndingSlashes(pathname)) + search,
      method: 'POST',
      headers: { 'content-type': 'application/json', ...format.headers, ...Object.fromEntries(configured) },
      body: JSON.stringify(format.body(endpoint.model, prompt)),
      signal: deadline.signal,
    }).finally(deadline.release);
    if (broken !== undefined) throw new Error(broken);
    const reply = parseJson(body.toString());
    if (status >= 300) {
      return {
        failure: `status ${status}: ${errorIn(reply) ?? body.toString()}`,
        tokens: 0,
        transient: status === 408 || status === 429 || status >= 500,
        isQuotaGone: isOutOfQuota(objectOf(reply).error, status),
        waitMs: retryAfterMs(headers, Date.now()),
      };
    }
    const { text, tokens, usage, failure } = format.read(reply);
    if (failure === undefined && text.trim()) return { text, tokens, usage };
    return { failure: failure ?? `the reply holds no text: ${body.toString()}`, tokens, transient: false };
  } catch (error) {
    signal.throwIfAborted();
    const failure = deadline.timedOut ? `no answer within ${endpoint.timeout_seconds} s` : messageOf(error);
    return { failure, tokens: 0, transient: !deadline.timedOut };
  }
}
