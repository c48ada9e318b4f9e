import type { HttpResponse } from '../../base/http.js';
import { errorBodyFor } from '../../core/wire/formats/registry.js';

/** Siskin's own error, shaped as the provider's. A refusal is a 400, because clients retry a 5xx. */
export function providerError(url: string, status: number, message: string): HttpResponse {
  return {
    status,
    headers: { 'content-type': 'application/json', ...(status < 429 && { 'x-should-retry': 'false' }) },
    body: Buffer.from(errorBodyFor(url, status, `Siskin: ${message}`)),
  };
}
