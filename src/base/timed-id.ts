import { randomBytes } from 'node:crypto';

/** An id that sorts by the ISO time given: 20300115-100000000-8f31c0. */
export function timedId(time: string): string {
  return `${time.replace(/\D/g, '').replace(/^\d{8}/, '$&-')}-${randomBytes(3).toString('hex')}`;
}
