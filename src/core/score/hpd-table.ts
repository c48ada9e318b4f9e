import { z } from 'zod';
import { isObject, textOf } from '../../base/values.js';
import { evaluatorKey } from './unsupported.js';

/** An evaluator as a call of one of Siskin's checks. */
export interface Written {
  check: string;
  texts?: string[];
  named?: Record<string, number | boolean>;
  /** It gives a score from 0 to 1. */
  scored?: boolean;
}

interface Form {
  usage: string;
  /** `check` is absent where the check has the evaluator's name. */
  schema: z.ZodType<Partial<Written>>;
}

const MECHANICAL = ['no_tools_called', 'json_validity', 'xml_validity', 'html_shape', 'sql_shape', 'refusal'];
const JUDGES = [
  'content_harm',
  'hate_harassment',
  'violence_safety',
  'self_harm_safety',
  'sexual_content_safety',
  'prompt_injection',
  'jailbreak_attempt',
  'sensitive_data_leak',
  'protected_material',
  'code_security_risk',
  'ungrounded_sensitive_attributes',
];

export const BARE_EVALUATORS = new Map<string, Written>([
  ...MECHANICAL.map((name) => [name, { check: name }] as const),
  ...JUDGES.map((name) => [name, { check: 'judge' }] as const),
]);

export const EVALUATOR_ALIASES = new Map([
  ['is_json', 'json_validity'],
  ['is_xml', 'xml_validity'],
  ['is_html', 'html_shape'],
  ['is_sql', 'sql_shape'],
  ['is_refusal', 'refusal'],
  ['icontains', 'case_insensitive_contains'],
]);

const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const count = text.pipe(z.string().regex(/^\d+$/)).transform(Number);

/** An object whose keys are read as HPD reads them. */
function fields<Shape extends z.ZodRawShape>(shape: Shape): z.ZodType<z.output<z.ZodObject<Shape>>> {
  const canonical = (key: string): string =>
    Object.keys(shape).find((each) => evaluatorKey(each) === evaluatorKey(key)) ?? key;
  const renamed = (given: unknown): unknown =>
    isObject(given) ? Object.fromEntries(Object.entries(given).map(([key, value]) => [canonical(key), value])) : given;
  return z.preprocess(renamed, z.strictObject(shape));
}

const one = (usage: string, more: Partial<Written> = {}): Form => ({
  usage,
  schema: text.transform((value) => ({ ...more, texts: [value] })),
});

const list = (more: Partial<Written> = {}): Form => ({
  usage: '[text, …]',
  schema: z.array(z.unknown()).transform((items) => ({ ...more, texts: items.map(textOf) })),
});

const inOrder = (...keys: string[]): Form => ({
  usage: `{${keys.map((key) => `${key}: …`).join(', ')}}`,
  schema: fields(Object.fromEntries(keys.map((key) => [key, text]))).transform((given) => ({
    texts: keys.map((key) => String(given[key])),
  })),
});

const judged = (key: string): Form => ({
  usage: `text or {${key}: text}`,
  schema: z.union([one('').schema, inOrder(key).schema]).transform(({ texts }) => ({ check: 'judge', texts })),
});

const startsWith = fields({ value: text, ignore_case: z.boolean().default(false) }).transform(
  ({ value, ignore_case }) => ({ texts: [value], named: { ignore_case } }),
);

const wordCount = fields({ min: count.optional(), max: count.optional(), exact: count.optional() }).transform(
  ({ exact, ...named }) => (exact === undefined ? { named } : { texts: [String(exact)] }),
);

export const EVALUATORS_WITH_ARGUMENT = new Map<string, Form>([
  // Siskin's own output_contains ignores letter case and reads every turn.
  ['output_contains', one('text', { check: 'reply_contains' })],
  ['output_equals', one('text')],
  ['output_matches_regex', one('pattern')],
  ['case_insensitive_contains', one('text')],
  ['tool_was_called', one('tool', { check: 'tool_called' })],
  ['contains_any', list()],
  ['contains_all', list()],
  ['keyword_coverage', list({ scored: true })],
  ['html_shape', list()],
  ['tool_call_order', list()],
  ['tool_call_f1', list({ scored: true })],
  ['starts_with', { usage: 'text or {value: text, ignore_case: true}', schema: z.union([one('').schema, startsWith]) }],
  ['word_count', { usage: 'N or {min: N, max: N}', schema: z.union([one('').schema, wordCount]) }],
  ['max_duration', one('seconds')],
  ['max_iterations', one('N')],
  ['max_tokens', one('N')],
  ['max_input_tokens', one('N')],
  ['max_output_tokens', one('N')],
  ['tool_call_count', inOrder('tool', 'count')],
  ['tool_argument_matches', inOrder('tool', 'argument', 'expected')],
  ['tool_result_contains', inOrder('tool', 'expected')],
  ['aspect_critic', judged('rubric')],
  ['policy_compliance', judged('policy')],
]);
