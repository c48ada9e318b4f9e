import { stringsIn } from '../../../../../base/json-text.js';
import { objectOf, parseJson, type JsonObject } from '../../../../../base/values.js';
import { troubleOf, type Trouble } from '../../../trouble.js';
import { messageIn, type Frame } from './frames.js';

// An exception in a stream has no status of its own.
const STATUSES: [RegExp, number][] = [
  [/^(throttling|modelNotReady)/i, 429],
  [/^(serviceUnavailable|internal|modelStreamError|modelTimeout)/i, 503],
];

const SIGNATURE_CURE =
  "A signature made for Siskin's address is not valid at AWS. Set upstream.sigv4: true, and give Siskin AWS credentials; or give it an API key in upstream.headers.";

/** An exception, in the shape of other providers' `error` values. */
export const errorOf = (frame: Frame): JsonObject => ({
  type: frame.type,
  message: messageIn(frame),
  code: STATUSES.find(([name]) => name.test(frame.type))?.[1],
});

/** What an error's body says. Bedrock has only a message in it, and a gateway may have an `error`. */
export function troubleOfBody(body: string, status: number): Trouble {
  const message = messageIn({ type: '', data: body });
  const trouble = troubleOf(objectOf(parseJson(body)).error ?? { message }, status);
  const isUnsigned = status === 403 && /signature|security token/i.test(message);
  return trouble.failure && isUnsigned ? { failure: { ...trouble.failure, cure: SIGNATURE_CURE } } : trouble;
}

/** A guardrail "intervenes" also when it masks some words and lets the reply go on. Only its trace tells. */
export function onlyMasked(trace: unknown): boolean {
  const actions = new Set(stringsIn(trace).flatMap(({ key, text }) => (key === 'action' ? [text] : [])));
  return actions.has('ANONYMIZED') && !actions.has('BLOCKED');
}

export function errorBody(status: number, message: string): string {
  const kind = status === 429 ? 'Throttling' : status === 403 ? 'AccessDenied' : 'Validation';
  return JSON.stringify({ __type: `${status < 500 ? kind : 'ServiceUnavailable'}Exception`, message });
}
