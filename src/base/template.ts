const PLACEHOLDER = /\{([A-Za-z_]\w*(?:\.\w+)?)\}/g;

export type Values = ReadonlyMap<string, string>;

export function placeholdersOf(template: string): string[] {
  return [...template.matchAll(PLACEHOLDER)].map((match) => match[1] as string);
}

/** Fills `{name}` in one pass, so a value that holds braces stays text. Unknown names are left as written. */
export function fill(template: string, values: Values, encode: (value: string) => string = (value) => value): string {
  return template.replace(PLACEHOLDER, (written, name: string) => {
    const value = values.get(name);
    return value === undefined ? written : encode(value);
  });
}

/** Applies `change` to every string value, at any depth. */
export function mapStrings(value: unknown, change: (text: string) => unknown): unknown {
  if (typeof value === 'string') return change(value);
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change));
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)]));
}
