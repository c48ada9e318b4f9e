// Google's Cloud clients ask for enums as numbers, with `$alt=json;enum-encoding=int`. Google AI and Vertex AI number
// them differently. Each list starts at 0, which means that there is no value.
import { stringOf } from '../../../../base/values.js';

const FINISHES = ['', 'STOP', 'MAX_TOKENS', 'SAFETY', 'RECITATION', 'OTHER'];
const CONTENT_RULES = ['BLOCKLIST', 'PROHIBITED_CONTENT', 'SPII', 'MALFORMED_FUNCTION_CALL'];
const BLOCKS = ['', 'SAFETY', 'OTHER', 'BLOCKLIST', 'PROHIBITED_CONTENT'];
const MODES = ['', 'AUTO', 'ANY', 'NONE'];

const GOOGLE_AI = {
  finish: [
    ...[...FINISHES, 'LANGUAGE', ...CONTENT_RULES, 'IMAGE_SAFETY', 'UNEXPECTED_TOOL_CALL', 'TOO_MANY_TOOL_CALLS'],
    ...['IMAGE_PROHIBITED_CONTENT', 'IMAGE_OTHER', 'NO_IMAGE', 'IMAGE_RECITATION'],
  ],
  block: [...BLOCKS, 'IMAGE_SAFETY'],
  mode: MODES,
};

const VERTEX_AI = {
  finish: [...FINISHES, ...CONTENT_RULES, 'MODEL_ARMOR'],
  block: [...BLOCKS, 'MODEL_ARMOR', 'JAILBREAK'],
  mode: MODES,
};

/** Gives an enum's name, whether it came as that or as its number. */
export type EnumReader = (kind: keyof typeof GOOGLE_AI, value: unknown) => string;

export function enumReaderFor(url: string): EnumReader {
  const names = /\/(publishers|endpoints)\//.test(url) ? VERTEX_AI : GOOGLE_AI;
  return (kind, value) => (typeof value === 'number' ? (names[kind][value] ?? `number ${value}`) : stringOf(value));
}
