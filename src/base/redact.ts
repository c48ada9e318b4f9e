import type { Headers } from './http.js';

const CREDENTIAL_NAME = /auth|key|token|secret|password|cookie|signature|credential|^sig$/i;
// Shorter values are placeholders such as "none" or "test", and blanking those would mangle ordinary words.
const SHORTEST_CREDENTIAL = 8;

export const isCredentialName = (name: string): boolean => CREDENTIAL_NAME.test(name);

/** The values in a request that must never be stored or shown, because providers echo them in error messages. */
export function credentialsOf(headers: Headers, url = ''): string[] {
  const named = [...Object.entries(headers), ...new URLSearchParams(url.split('?')[1])];
  return named
    .filter(([name]) => isCredentialName(name))
    .flatMap(([name, value]) => [value ?? []].flat().flatMap((each) => partsOf(name, each)))
    .concat(/^\w+:\/\/[^/:@]*:([^/@]+)@/.exec(url)?.[1] ?? [])
    .filter((value) => value.length >= SHORTEST_CREDENTIAL);
}

function partsOf(name: string, value: string): string[] {
  if (!/cookie/i.test(name)) return [value.replace(/^(bearer|basic|token)\s+/i, '')];
  return value.split(';').map((pair) => pair.slice(pair.indexOf('=') + 1).trim());
}

export function redact(text: string, credentials: Iterable<string>): string {
  let clean = text;
  for (const credential of credentials) clean = clean.replaceAll(credential, '[redacted]');
  return clean;
}

/** A URL that is safe to show: no user, password or query. */
export function publicUrl(url: string): string {
  return url.replace(/\/\/[^/@]*@/, '//').replace(/[?#].*/s, '');
}

// Narrower than the rule for headers, because a body also has `author` and `keywords`.
const SECRET_FIELD =
  /passw|passphrase|passcode|secret|token$|(api|access|private|license)[_-]?key|credential|authorization|^(key|auth|pwd|pass|pin|otp|jwt|sig|signature|cookie)$/i;

export const isSecretField = (name: string): boolean => SECRET_FIELD.test(name);
