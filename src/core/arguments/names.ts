import { RE2JS } from 're2js';

/** `orderID`, `order-id` and `Order_Id` are all "order id", so that `\b` finds their words. */
export const wordsOf = (name: string): string =>
  name
    .replace(/([a-z\d])([A-Z])/g, '$1 $2')
    .replace(/[_.-]/g, ' ')
    .toLowerCase();

/** Searches the name of a tool or an argument, both as it is written and as words. */
export function nameMatcher(pattern: string): (name: string) => boolean {
  const compiled = RE2JS.compile(pattern, RE2JS.CASE_INSENSITIVE);
  return (name) => [name, wordsOf(name)].some((text) => compiled.matcher(text).find());
}
