import { arrayOf, isObject, objectOf, unique, type JsonObject } from '../../base/values.js';

const MAX_NESTING = 8;
const MAX_FORMS = 16;

/** Keywords that could rule out a value that satisfies all the others. */
const UNSUPPORTED = ['not', 'if', 'contains', 'dependentRequired', 'dependentSchemas', 'dependencies'];

/** The plain schemas, each of one type, that a JSON Schema allows: references followed and alternatives spread out. */
export function formsOf(schema: unknown, root: unknown, nesting = 0): JsonObject[] {
  if (schema === false || nesting > MAX_NESTING) return [];
  const { $ref, allOf, anyOf, oneOf, ...own } = objectOf(schema);
  if (UNSUPPORTED.some((keyword) => keyword in own)) return [];
  const inner = (each: unknown): JsonObject[] => formsOf(each, root, nesting + 1);
  const parts = [
    ...(typeof $ref === 'string' ? [inner(referredTo($ref, root))] : []),
    ...arrayOf(allOf).map(inner),
    ...[anyOf, oneOf].filter(Array.isArray).map((options) => options.slice(0, MAX_FORMS).flatMap(inner)),
  ];
  // Gemini writes its types in capitals.
  const typed = own.type ? [own.type].flat().map((type) => ({ ...own, type: String(type).toLowerCase() })) : [own];
  return parts.reduce<JsonObject[]>(
    (forms, part) => forms.flatMap((form) => part.flatMap((other) => merged(form, other))).slice(0, MAX_FORMS),
    typed,
  );
}

export function typeOf({ type, properties, items }: JsonObject): string {
  if (typeof type === 'string') return type;
  return properties ? 'object' : items ? 'array' : 'string';
}

function referredTo(reference: string, root: unknown): unknown {
  if (!reference.startsWith('#')) return false;
  const steps = reference.split('/').slice(1);
  const follow = (value: unknown, step: string): unknown =>
    objectOf(value)[step.replace(/~1/g, '/').replace(/~0/g, '~')];
  return steps.reduce(follow, root) ?? false;
}

function merged(a: JsonObject, b: JsonObject): JsonObject[] {
  if (a.type && b.type && a.type !== b.type) return [];
  const both = { ...b, ...a, required: unique([...arrayOf(a.required), ...arrayOf(b.required)]) };
  if (!isObject(a.properties) || !isObject(b.properties)) return [both];
  const [left, right] = [a.properties, b.properties];
  const names = unique([...Object.keys(left), ...Object.keys(right)]);
  return [
    { ...both, properties: Object.fromEntries(names.map((name) => [name, { allOf: [left[name], right[name]] }])) },
  ];
}
