import { z } from 'zod';
import { jsonPath } from '../../../base/json-path.js';
import { choice, nonBlank, oneOrMany, strict } from '../../../base/schema.js';

const literal = z.union([z.string(), z.number(), z.boolean(), z.null()]);

/** `type`, `delta.type` and `$.delta.type` all name a field of the event. */
function fieldOf(name: string): string {
  if (/^[$@]/.test(name)) return `@${name.slice(1)}`;
  return `@${name.replace(/\[[^[\]]*\]|\.?([^.[\]]+)/g, (step, key?: string) => (key ? `[${JSON.stringify(key)}]` : step))}`;
}

function fromFields(fields: Record<string, unknown[]>): string {
  const { path, equals, ...others } = fields;
  // The spelling of error_when and blocked_when.
  const named = typeof path?.[0] === 'string' && path[0].startsWith('$') ? path[0] : undefined;
  const tests = Object.entries(named ? { ...others, [named]: equals ?? [] } : fields).map(
    ([name, values]) =>
      values.map((value) => `${fieldOf(name)} == ${JSON.stringify(value)}`).join(' || ') || fieldOf(name),
  );
  return `$[?${tests.map((test) => `(${test})`).join(' && ') || '@'}]`;
}

function fromText(text: string): string {
  if (/^\$?\[\?/.test(text)) return text.replace(/^\$?/, '$');
  if (text === '[DONE]') return '$[?@ == "[DONE]"]';
  const [, name, bare] = /^([$@\w.-]+)\s*(?:==?|:)\s*([A-Za-z][\w./-]*)$/.exec(text) ?? [];
  if (name && bare && !/^(true|false|null)$/.test(bare)) return fromFields({ [name]: [bare] });
  const quotedOrField =
    /("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\$(?=[.[])|(?<![\w@$.\]-])([A-Za-z_][\w.]*)(?=\s*[=!<>])/g;
  const filter = text
    .replace(/^\?/, '')
    .replace(quotedOrField, (_, quoted?: string, field?: string) => quoted ?? (field ? fieldOf(field) : '@'));
  return `$[?${filter}]`;
}

/** Picks a stream's events. However it is spelled, it is read as a JSONPath filter over a list of them. */
export const eventFilter = z
  .union([nonBlank.trim(), z.record(z.string(), oneOrMany(literal))])
  .transform((given) => (typeof given === 'string' ? fromText(given) : fromFields(given)))
  .refine(
    (filter) => jsonPath.safeParse(filter).success,
    `write field values, such as {type: text-delta}, or a filter, such as "@.type == 'text-delta'"`,
  );

const streamedReply = strict({
  stream: choice(['sse', 'ndjson'])
    .optional()
    .describe('How the stream is framed. A socket needs no framing, because each message is an event.'),
  where: eventFilter
    .optional()
    .describe(
      "Picks the events that hold text, by field values such as `{type: token}` or by a JSONPath filter. An SSE event's name is the field `event`.",
    ),
  path: jsonPath
    .optional()
    .describe('The JSONPath of the text within an event. Without it, the event itself is the text.'),
  until: eventFilter
    .optional()
    .describe('Picks the event that ends a complete stream. Without it, a stream that ends early can read as whole.'),
  take: choice(['all', 'last'])
    .default('all')
    .describe('`all` joins the pieces of text. `last` is for streams in which each event repeats the text so far.'),
});

const wholeReply = z
  .string()
  .trim()
  .transform((text) => (/^text$/i.test(text) ? '$' : text))
  .pipe(jsonPath);

export const replyShape = z.union([wholeReply, streamedReply]);

export type StreamedReply = z.output<typeof streamedReply>;
export type ReplyShape = z.output<typeof replyShape>;
