// An id of 19 digits is common, and a double holds 15. Such an integer is a bigint here.
const LONG_DIGITS = /\d{16}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

export const isLongInteger = (spelling: string): boolean =>
  /^-?[1-9]\d{15,99}$/.test(spelling) && !Number.isSafeInteger(Number(spelling));

/** As `JSON.parse`, with no integer rounded. Undefined if the text is not JSON. */
export function parseExactly(text: string): unknown {
  let rounded: unknown;
  try {
    rounded = JSON.parse(text);
    if (!LONG_DIGITS.test(text)) return rounded;
    const tag = crypto.randomUUID();
    return JSON.parse(
      text.replace(STRING_OR_NUMBER, (token) => (isLongInteger(token) ? `"${tag}${token}"` : token)),
      (_, value: unknown) =>
        typeof value === 'string' && value.startsWith(tag) ? BigInt(value.slice(tag.length)) : value,
    );
  } catch {
    return rounded;
  }
}

/** As `JSON.stringify`, which refuses a bigint. */
export function exactJson(value: unknown): string | undefined {
  try {
    return JSON.stringify(value);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    const tag = crypto.randomUUID();
    const tagged = JSON.stringify(value, (_, inner: unknown) => (typeof inner === 'bigint' ? `${tag}${inner}` : inner));
    return tagged.replace(new RegExp(`"${tag}(-?\\d+)"`, 'g'), '$1');
  }
}
