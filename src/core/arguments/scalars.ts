import type { JsonObject } from '../../base/values.js';
import { generateCanaries } from '../canary/generate.js';
import { wordsOf } from './names.js';
import { hasLookaround, matchesPattern } from './patterns.js';
import { literalShape, shapeOfRegex } from './regex-shapes.js';

const EMAIL = 'zz##########\\@canary.invalid';
const URL = 'https://zz##########.canary.invalid/';
const HOST = 'zz##########.canary.invalid';

/** The addresses are from the ranges that are kept for documentation. */
const FORMATS = new Map([
  ['email', EMAIL],
  ['idn-email', EMAIL],
  ['uri', URL],
  ['url', URL],
  ['iri', URL],
  ['uri-reference', URL],
  ['hostname', HOST],
  ['idn-hostname', HOST],
  ['uuid', '########-####-4###-8###-############'],
  ['date', '2030-01-15'],
  ['time', '10:00:00Z'],
  ['date-time', '2030-01-15T10:00:00Z'],
  ['duration', 'P1D'],
  ['ipv4', literalShape('192.0.2.1')],
  ['ipv6', '2001:db8::1'],
]);

const FORMATS_BY_NAME: [RegExp, string][] = [
  [/\be ?mails?( address(es)?)?$|^(to|cc|bcc|recipients?)$/, EMAIL],
  [/\b(urls?|uri|link|endpoint|webhook)$/, URL],
  [/\b(host|hostname|domain)$/, HOST],
];

/** For patterns whose lookaheads ask for some mix of characters. */
const MIXED = ['Zz7-########!', 'Zz7########!', 'Zz7########', 'zz7########', 'ZZ7@@@@@@@', 'Zz7######', '79999999'];

const DRAWS = 8;

export const drawFrom = (pattern: string, sample = 0): string =>
  generateCanaries([{ name: '', pattern }], 0, '', sample).get('') ?? '';

const bound = (value: unknown, otherwise: number): number => (typeof value === 'number' ? value : otherwise);

export function admitsText({ minLength, maxLength, pattern }: JsonObject, text: string): boolean {
  if (text.length < bound(minLength, 0) || text.length > bound(maxLength, Infinity)) return false;
  return typeof pattern !== 'string' || matchesPattern(pattern, text);
}

/** Canary patterns whose values the schema admits, best first. `usual` is for text with no shape of its own. */
export function textShapes(schema: JsonObject, name: string, usual: string): string[] {
  const { format, pattern, minLength, maxLength } = schema;
  const least = Math.min(bound(minLength, 0), 256);
  const formatted = FORMATS.get(String(format));
  const hinted = FORMATS_BY_NAME.find(([hint]) => hint.test(wordsOf(name)))?.[1];
  const padded = '#'.repeat(Math.max(0, Math.min(Math.max(least, 12), bound(maxLength, Infinity))));
  const derived = typeof pattern === 'string' ? [12, 8, 6, least, 1].map((each) => shapeOfRegex(pattern, each)) : [];
  // An address that followed the application's own pattern could be a real one.
  const mixed = hasLookaround(String(pattern)) ? MIXED.flatMap((each) => [each, each + padded]) : [];
  const plain = hinted ? [hinted] : [usual, ...derived, ...mixed, ...(pattern === undefined ? [padded] : [])];
  const draws = pattern === undefined ? 1 : DRAWS;
  return (formatted ? [formatted] : plain)
    .filter((shape) => shape !== undefined)
    .filter((shape) =>
      Array.from({ length: draws }, (_, n) => drawFrom(shape, n)).every((text) => admitsText(schema, text)),
    )
    .filter((shape) => shape === URL || !shape.includes('://'));
}

export const hasFormat = ({ format }: JsonObject): boolean => FORMATS.has(String(format));

export function admitsNumber(schema: JsonObject, value: number): boolean {
  const { minimum, maximum, exclusiveMinimum: above, exclusiveMaximum: below, multipleOf, format } = schema;
  return (
    value >= bound(minimum, -Infinity) &&
    value <= bound(maximum, format === 'int32' ? 2 ** 31 - 1 : Infinity) &&
    value > bound(above === true ? minimum : above, -Infinity) &&
    value < bound(below === true ? maximum : below, Infinity) &&
    (typeof multipleOf !== 'number' || Number.isInteger(value / multipleOf))
  );
}

/** Patterns of whole numbers that the schema admits, longest first. */
export function numberShapes(schema: JsonObject): string[] {
  if (bound(schema.multipleOf, 1) !== 1) return [];
  return ['7999999999', '2099999999', '799999999', '79999999', '7999999'].filter((shape) =>
    [shape.replaceAll('9', '0'), shape].every((extreme) => admitsNumber(schema, Number(extreme))),
  );
}

/** One, or else an admitted number near a bound. */
export function plainNumber(schema: JsonObject, whole: boolean): number | undefined {
  const low = bound(schema.minimum, bound(schema.exclusiveMinimum, NaN));
  const high = bound(schema.maximum, bound(schema.exclusiveMaximum, NaN));
  const step = bound(schema.multipleOf, 1);
  const near = (edge: number): number[] => [0, 1, -1, 2].map((offset) => (Math.floor(edge / step) + offset) * step);
  return [1, step, ...near(low), ...near(high), (low + high) / 2].find(
    (value) => Number.isFinite(value) && (!whole || Number.isInteger(value)) && admitsNumber(schema, value),
  );
}
