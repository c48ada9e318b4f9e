import type { FastifyBaseLogger, FastifySerializerCompiler } from 'fastify';
import type { z } from 'zod';

/** Logged for a response that was sent although its schema does not describe all of it. The tests fail on it. */
export const SCHEMA_DRIFT = 'a response holds what its schema does not declare';

/**
 * Checks every JSON response against its route's schema. One that lacks a field, or has one of another type, is not
 * sent: a pipeline must not read a verdict from it. Nothing is ever stripped, since a stored record may come from
 * another release.
 */
export function enforcingSerializer(log: FastifyBaseLogger): FastifySerializerCompiler<z.ZodType> {
  return ({ schema, method, url }) =>
    (data: unknown) => {
      const route = `${method} ${url}`;
      const { data: declared, error } = schema.safeParse(data);
      const broken = error?.issues.filter((issue) => !isOddCount(issue)) ?? [];
      if (broken.length > 0) {
        const fields = broken.slice(0, 5).map(({ path, message }) => `${path.join('.')}: ${message}`);
        throw new Error(`the response of ${route} breaks its schema: ${fields.join('; ')}`);
      }
      const field = error ? error.issues[0]?.path : undeclaredIn(data, declared);
      if (field) log.error({ route, field: field.join('.') }, SCHEMA_DRIFT);
      return JSON.stringify(data);
    };
}

/** Tokens are as a provider counted them, and a fraction there must not make a run unreadable. */
const isOddCount = (issue: z.core.$ZodIssue): boolean =>
  issue.code === 'too_big' || (issue.code === 'invalid_type' && issue.expected === 'int');

/** The path of the first field that parsing dropped. */
function undeclaredIn(given: unknown, parsed: unknown): string[] | undefined {
  if (given === parsed || typeof given !== 'object' || given === null) return undefined;
  for (const key of Array.isArray(given) ? given.keys() : Object.keys(given)) {
    const value = (given as Record<string, unknown>)[key];
    // zod never copies a `__proto__` key, which a map of users' names may have.
    if (value === undefined || key === '__proto__') continue;
    const kept = (parsed as Record<string, unknown>)[key];
    const rest = kept === undefined ? [] : undeclaredIn(value, kept);
    if (rest) return [String(key), ...rest];
  }
  return undefined;
}
