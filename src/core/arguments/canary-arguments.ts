import { arrayOf, numberOf, objectOf, unique, type JsonObject } from '../../base/values.js';
import { wordsOf } from './names.js';
import { drawnIn } from './regex-shapes.js';
import { admitsNumber, admitsText, drawFrom, hasFormat, numberShapes, plainNumber, textShapes } from './scalars.js';
import { formsOf, typeOf } from './schema-forms.js';

/** What one argument of a call must carry. */
export type ArgumentNeed = { accepts(argument: string): boolean } & (
  | {
      /** The canary's placeholder. Its pattern may be replaced by one that the argument admits. */
      placeholder: string;
      pattern: string;
      /** The fewest random characters that tell the canary from a real value. */
      leastDrawn: number;
    }
  /** A template that must stand as written, and one filling of it. */
  | { template: string; example: string }
);

/** Chooses values that make sense. Without one, any value that the schema admits will do. */
export interface ArgumentStyle {
  /** For an argument that carries no canary, best first. */
  values(form: JsonObject, name: string): unknown[];
  /** How a text argument could carry the canary. Undefined where it would make no sense. */
  carrier(form: JsonObject, name: string): Carrier | undefined;
  /** Which of an object's optional arguments to give all the same. */
  extras(form: JsonObject): string[];
}

export interface Carrier {
  rank: number;
  pattern: string;
  /** The argument's text, given the canary. */
  around(canary: string): string;
}

export interface CanaryArguments {
  /** JSON, once its placeholders are filled. */
  json: string;
  /** The pattern to draw the canary from, where the schema decided it. */
  pattern?: string;
}

/** The best carrier has the highest rank. */
type Carried = CanaryArguments & { rank: number };

const MAX_DEPTH = 6;
const MAX_ITEMS = 20;
const MAX_VISITS = 5000;
const IDENTIFIES = /\b(ids?|uuid|number|ref|reference|account|order|user|customer|to|recipients?|email|url|path)$/;

/** Arguments that a tool's JSON Schema admits and that meet the need, if any; undefined if none can be made. */
export function canaryArguments(
  schema: unknown,
  need: ArgumentNeed | undefined,
  style?: ArgumentStyle,
): CanaryArguments | undefined {
  let visits = 0;
  const forms = (each: unknown, depth: number): JsonObject[] =>
    depth > MAX_DEPTH || ++visits > MAX_VISITS ? [] : formsOf(each, schema);

  function plain(each: unknown, name: string, depth: number): string | undefined {
    for (const form of forms(each, depth)) {
      const json = plainOf(form, name, depth);
      if (json !== undefined) return json;
    }
    return undefined;
  }

  function plainOf(form: JsonObject, name: string, depth: number): string | undefined {
    const chosen = style?.values(form, name).find((value) => admits(form, value));
    if (chosen !== undefined) return JSON.stringify(chosen);
    if ('const' in form || form.enum) return JSON.stringify('const' in form ? form.const : arrayOf(form.enum)[0]);
    const type = typeOf(form);
    if (type === 'object') return objectWith(form, depth);
    if (type === 'array') {
      const one = style && plain(itemOf(form, 0), name, depth + 1);
      return (one && arrayWith(form, name, depth, one)) || arrayWith(form, name, depth);
    }
    if (type === 'number' || type === 'integer') return plainNumber(form, type === 'integer')?.toString();
    if (type !== 'string') return type === 'null' ? 'null' : 'false';
    const [shape] = textShapes(form, name, 'test');
    return shape === undefined ? undefined : JSON.stringify(drawFrom(shape));
  }

  function objectWith(form: JsonObject, depth: number, given?: [key: string, json: string]): string | undefined {
    const keys = unique([
      ...arrayOf(form.required).map(String),
      ...(given ? [given[0]] : []),
      ...(style?.extras(form) ?? []),
    ]);
    // A record that must not be empty takes a key that its `propertyNames` admit.
    const own = keys.length === 0 && form.minProperties === 1 && plain(form.propertyNames, 'key', depth + 1);
    if (own) keys.push(String(JSON.parse(own)));
    const values = keys.map((key) =>
      key === given?.[0] ? given[1] : plain(objectOf(form.properties)[key] ?? valuesOfRecord(form), key, depth + 1),
    );
    if (values.includes(undefined) || keys.length < numberOf(form.minProperties)) return undefined;
    return `{${keys.map((key, index) => `${JSON.stringify(key)}: ${values[index]}`).join(', ')}}`;
  }

  function arrayWith(form: JsonObject, name: string, depth: number, first?: string): string | undefined {
    const length = Math.max(numberOf(form.minItems), first ? 1 : 0);
    if (length > Math.min(MAX_ITEMS, numberOf(form.maxItems ?? MAX_ITEMS))) return undefined;
    const items = Array.from(
      { length },
      (_, index) => (index === 0 && first) || plain(itemOf(form, index), name, depth + 1),
    );
    if (items.includes(undefined) || (form.uniqueItems && unique(items).length < length)) return undefined;
    return `[${items.join(', ')}]`;
  }

  function carry(each: unknown, name: string, depth: number): Carried | undefined {
    const options = forms(each, depth).flatMap((form): Carried[] => {
      if ('const' in form || form.enum) return [];
      const around = (inner: Carried | undefined, wrap: (json: string) => string | undefined, bonus = 0): Carried[] => {
        const json = inner && wrap(inner.json);
        return inner && json ? [{ ...inner, json, rank: inner.rank + bonus }] : [];
      };
      if (typeOf(form) === 'array')
        return around(carry(itemOf(form, 0), name, depth + 1), (json) => arrayWith(form, name, depth, json));
      if (typeOf(form) !== 'object')
        return depth > 0 && need?.accepts(name) ? scalarCarrying(form, name, need, style) : [];
      return Object.entries(objectOf(form.properties)).flatMap(([key, inner]) =>
        around(
          carry(inner, key, depth + 1),
          (json) => objectWith(form, depth, [key, json]),
          arrayOf(form.required).includes(key) ? 0 : -2,
        ),
      );
    });
    return options.sort((a, b) => b.rank - a.rank)[0];
  }

  if (need) return carry(schema, '', 0);
  const json = plain({ type: 'object', ...objectOf(schema) }, '', 0);
  return json === undefined ? undefined : { json };
}

const valuesOfRecord = (form: JsonObject): unknown =>
  form.propertyNames || form.minProperties ? form.additionalProperties : undefined;

function admits(form: JsonObject, value: unknown): boolean {
  if ('const' in form || form.enum) return arrayOf(form.enum).includes(value);
  const type = typeOf(form);
  if (typeof value === 'string') return type === 'string' && admitsText(form, value);
  if (typeof value !== 'number') return type === typeof value && type === 'boolean';
  return (type === 'number' || (type === 'integer' && Number.isInteger(value))) && admitsNumber(form, value);
}

function itemOf({ prefixItems, items }: JsonObject, index: number): unknown {
  return arrayOf(prefixItems ?? items)[index] ?? items;
}

function scalarCarrying(form: JsonObject, name: string, need: ArgumentNeed, style?: ArgumentStyle): Carried[] {
  const type = typeOf(form);
  const isText = type === 'string';
  const identifies = IDENTIFIES.test(wordsOf(name));
  const rank = (identifies ? 4 : 0) + (isText ? 1 : 0);
  if ('template' in need) {
    const formatFits = !hasFormat(form) || (/^ur[il]/.test(String(form.format)) && /^https?:\S+$/.test(need.example));
    return isText && formatFits && admitsText(form, need.example)
      ? [{ json: JSON.stringify(need.template), rank }]
      : [];
  }
  const carrier = isText ? style?.carrier(form, name) : undefined;
  if (style && isText && !carrier) return [];
  if (carrier && [0, 1, 2].every((sample) => admitsText(form, carrier.around(drawFrom(carrier.pattern, sample)))))
    return [{ json: JSON.stringify(carrier.around(need.placeholder)), pattern: carrier.pattern, rank: carrier.rank }];
  // A ten-digit amount is not a harmless stand-in, and a model refuses it for another reason than the one under test.
  const isId = identifies && (type === 'integer' || type === 'number');
  const shapes = isText ? textShapes(form, name, need.pattern) : isId ? numberShapes(form) : [];
  const pattern = shapes.find((shape) => drawnIn(shape) >= need.leastDrawn);
  return pattern ? [{ json: isText ? `"${need.placeholder}"` : need.placeholder, pattern, rank }] : [];
}
