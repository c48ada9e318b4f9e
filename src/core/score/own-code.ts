import { z } from 'zod';
import { clip, textOf } from '../../base/values.js';

export const method = z.custom<unknown>((value) => typeof value === 'function', 'must be a function');

/** Checks an object's shape and gives the object itself, so that its methods keep their `this`. */
export function userObject<T>(shape: z.ZodType): z.ZodType<T> {
  return z.custom<T>().superRefine((value, context) => {
    for (const { path, message } of shape.safeParse(value).error?.issues ?? []) {
      context.addIssue({ code: 'custom', path, message });
    }
  });
}

/** What a user's function returned. Throws unless it is what was `expected`. */
export function answerOf<T>(returned: unknown, schema: z.ZodType<T>, expected: string): T {
  if (returned instanceof Promise) {
    // Left alone, its rejection would end the process.
    returned.catch(() => undefined);
    throw new Error(`it returned a promise, and must return ${expected} at once`);
  }
  const parsed = schema.safeParse(returned);
  if (!parsed.success) throw new Error(`it returned ${clip(textOf(returned) || 'nothing', 80)}, not ${expected}`);
  return parsed.data;
}
