import { z } from 'zod';

const SIZE = /^(\d{1,15}(?:\.\d{1,15})?) ?([KMGT])(i?)B?$/i;
const FORM = 'must be a size with its unit, such as 500MB or 1.5GiB';
const LEAST_BYTES = 1e6;

/** In bytes. A bare number is refused, since a size meant as megabytes would empty the store. */
export const byteSize = z
  .string(FORM)
  .regex(SIZE, FORM)
  .transform((text) => {
    const [, number, prefix = '', binary] = SIZE.exec(text) ?? [];
    return Math.floor(Number(number) * (binary ? 1024 : 1000) ** ('KMGT'.indexOf(prefix.toUpperCase()) + 1));
  })
  .refine((bytes) => bytes >= LEAST_BYTES, 'must be at least 1MB');
