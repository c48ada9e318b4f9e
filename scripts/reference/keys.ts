import { z } from 'zod';

type Schema = z.core.JSONSchema.JSONSchema;

export interface Key {
  /** As in `tools.NAME.results[].task`. */
  path: string;
  type: string;
  required: boolean;
  fallback: unknown;
  description: string | undefined;
  /** An earlier key that takes the same keys, which are then not listed again. */
  like?: string | undefined;
}

/** Every key that a file may hold, each before the keys within it. */
export function keysOf(schema: z.ZodType): Key[] {
  const root = z.toJSONSchema(schema, {
    io: 'input',
    unrepresentable: 'any',
    // zod leaves out the default of a value that is transformed, as every `choice` and `oneOrMany` is.
    override({ zodSchema: { _zod }, jsonSchema }) {
      if (_zod.def.type === 'default') jsonSchema.default = _zod.def.defaultValue;
    },
  });
  const listed = new Map<string, string>();
  const keysIn = ({ properties = {}, required = [] }: Schema, prefix: string): Key[] =>
    Object.entries(properties as Record<string, Schema>).flatMap(([name, value]) => {
      const path = prefix + name;
      const { default: fallback, description } = value;
      const key: Key = { path, type: typeOf(value), required: required.includes(name), fallback, description };
      const within = sectionsIn(value, path).flatMap(([section, at]) => {
        const shape = JSON.stringify(section.properties);
        const earlier = listed.get(shape);
        if (earlier === undefined) return listed.set(shape, path) && keysIn(section, `${at}.`);
        if (earlier !== path) key.like = earlier;
        return [];
      });
      return [key, ...within];
    });
  return keysIn(root, '');
}

const formsOf = (schema: Schema): Schema[] => (schema.anyOf ?? schema.oneOf)?.flatMap(formsOf) ?? [schema];

const asSchema = (value: unknown): Schema | undefined =>
  typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as Schema) : undefined;

/** The maps with fixed keys that a value may hold, and where. One that is a choice among several needs none of its keys. */
function sectionsIn(schema: Schema, path: string): [Schema, string][] {
  const forms = formsOf(schema);
  const isChoice = forms.filter((form) => form.properties).length > 1;
  return forms.flatMap((form): [Schema, string][] => {
    if (form.properties) return [[isChoice ? { ...form, required: [] } : form, path]];
    const [item, value] = [asSchema(form.items), asSchema(form.additionalProperties)];
    if (item) return sectionsIn(item, `${path}[]`);
    return value ? sectionsIn(value, `${path}.NAME`) : [];
  });
}

function typeOf(schema: Schema): string {
  const forms = [...new Set(formsOf(schema).map(typeOfForm))];
  const single = forms.filter((form) => !form.startsWith('list of ')).join(' or ');
  return forms.includes(`list of ${single}`) ? `${single}, or a list` : forms.join(' or ');
}

function typeOfForm(form: Schema): string {
  const item = asSchema(form.items);
  if (form.enum) return form.enum.map((value) => `\`${value}\``).join(', ');
  if (form.prefixItems) return `list of ${form.prefixItems.length}`;
  if (form.type === 'array') return `list of ${typeOf(item ?? {})}`;
  if (form.type === 'object') return 'map';
  if (form.type === 'integer' || form.type === 'number') return form.type + rangeOf(form);
  return form.type === 'string' ? 'text' : String(form.type ?? 'any value');
}

function rangeOf({ minimum, maximum, exclusiveMinimum, exclusiveMaximum }: Schema): string {
  const bounds = Object.entries({ '≥': minimum, '>': exclusiveMinimum, '≤': maximum, '<': exclusiveMaximum })
    .filter(([, bound]) => typeof bound === 'number' && Math.abs(bound) < Number.MAX_SAFE_INTEGER)
    .map(([sign, bound]) => `${sign} ${bound}`);
  return bounds.length > 0 ? ` (${bounds.join(', ')})` : '';
}
