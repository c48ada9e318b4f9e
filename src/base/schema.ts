import { closest } from 'fastest-levenshtein';
import { z } from 'zod';

export function nearest(name: string, known: readonly string[]): string {
  const lowered = known.map((each) => each.toLowerCase());
  const found = known[lowered.indexOf(closest(name.toLowerCase(), lowered))];
  return found === undefined ? '' : `; did you mean "${found}"?`;
}

/** An object that refuses unknown keys. The message has one line for each, naming the nearest known key. */
export function strict<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => `unknown key ${JSON.stringify(key)}${nearest(key, Object.keys(shape))}`).join('\n')
        : undefined,
  }) as z.ZodObject<Shape, z.core.$strict>;
}

/** `Tool-Result`, `tool result` and `ToolResult` are all `tool_result`. */
export const squashName = (name: string): string => name.toLowerCase().replace(/[\s_:-]/g, '');

/** An enumeration that reads the same in any letter case. */
export function choice<const T extends string>(values: readonly [T, ...T[]]): z.ZodType<T> {
  const canonical = (typed: unknown): unknown =>
    typeof typed === 'string' ? (values.find((value) => squashName(value) === squashName(typed)) ?? typed) : typed;
  const error = ({ input }: { input: unknown }): string =>
    `${input === undefined ? 'is required: use' : `${JSON.stringify(input)} is not`} one of ${values.join(', ')}`;
  return z.preprocess(canonical, z.enum(values, { error }));
}

/** A value or a list of them; always a list once read. */
export function oneOrMany<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z.union([z.array(item), item.transform((value) => [value])]);
}

export const nonBlank = z.string().regex(/\S/, 'must not be blank');
export const identifier = z
  .string()
  .regex(/^[\w][\w.:-]{0,127}$/, 'use up to 128 letters, digits, "_", ".", ":" or "-"');
export const ratio = z.number().min(0).max(1, 'must be a ratio from 0 to 1 (1% is 0.01)');
export const httpUrl = z
  .string()
  .refine(
    (url) => /^https?:\/\//i.test(url) && URL.canParse(url),
    'must be a URL that starts with http:// or https://',
  );
export const httpHeaders = z.record(
  z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a header name'),
  z
    .string()
    .trim()
    .regex(/^[\t\x20-\x7e\x80-\xff]*$/, 'holds a line break or another character that a header cannot carry'),
);
