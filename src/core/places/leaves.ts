import { pathText, queryJson } from '../../base/json-path.js';
import { JsonText, stringsIn, type JsonPath, type StringAt } from '../../base/json-text.js';
import { MAX_DEPTH, parseJson } from '../../base/values.js';
import { fencedSpans, taggedSpan } from './fences.js';
import { leafAt, within, type Leaf } from './leaf.js';
import { markupLeaves } from './markup-leaves.js';
import { yamlLeaves } from './yaml-leaves.js';

// Of long data only this many strings are places, and then as many again with keys that none of those had.
const MOST_STRINGS = 200;
// Only the longest few are searched for data within data, such as a page in a JSON string.
const MOST_OPENED = 8;
const DEEPEST_NESTING = 3;

/** A leaf, and how many come before it in the data. */
export type RankedLeaf = Leaf & { order: number };

/** Where an author of the data could have written, longest first: inside any fences, and in the strings of its format. */
export function leavesOf(text: string, field?: string): RankedLeaf[] {
  const named = field === undefined ? [] : jsonLeaves(text, field);
  const all = named?.length ? opened(named, 1) : leavesIn(text, 0);
  const isNamed = ({ path }: Leaf): boolean => [pathText(path), fieldOf(path)].includes(field ?? '');
  const leaves = all.map((leaf, order) => ({ ...leaf, order }));
  if (field === undefined) return leaves.sort((a, b) => b.text.length - a.text.length);
  return named?.length ? leaves : leaves.filter(isNamed);
}

/** The JSONPath of a field in every item of its lists. */
export const fieldOf = (path: JsonPath): string =>
  `$${path.map((key) => (typeof key === 'number' ? '[*]' : pathText([key]).slice(1))).join('')}`;

function leavesIn(text: string, depth: number): Leaf[] {
  const whole = [leafAt(text, { from: 0, to: text.length })];
  if (depth > DEEPEST_NESTING) return whole;
  const leaves = jsonLeaves(text) ?? nonEmpty(yamlLeaves(text)) ?? fenced(text) ?? nonEmpty(markupLeaves(text));
  // JSON with no string in it has no place, but a string that holds a number is one.
  return !leaves || (leaves.length === 0 && depth > 0) ? whole : opened(leaves, depth + 1);
}

const nonEmpty = (leaves: Leaf[] | undefined): Leaf[] | undefined => (leaves?.length ? leaves : undefined);

function opened(leaves: readonly Leaf[], depth: number): Leaf[] {
  const longest = new Set(leaves.toSorted((a, b) => b.text.length - a.text.length).slice(0, MOST_OPENED));
  return leaves
    .slice(0, 2 * MOST_STRINGS)
    .flatMap((leaf) => (longest.has(leaf) ? leavesIn(leaf.text, depth).map((inner) => within(leaf, inner)) : leaf));
}

function fenced(text: string): Leaf[] | undefined {
  const tagged = taggedSpan(text);
  const inner = tagged && text.slice(tagged.from, tagged.to);
  const holdsData = inner && !inner.startsWith('<') && (jsonLeaves(inner)?.length || yamlLeaves(inner)?.length);
  return nonEmpty((tagged && holdsData ? [tagged] : fencedSpans(text)).map((span) => leafAt(text, span)));
}

/** The strings of a JSON text that a JSONPath names, or that hold some text. Undefined if it is not JSON. */
export function jsonLeaves(json: string, field?: string, holding = ''): Leaf[] | undefined {
  const value = parseJson(json);
  if (value === undefined) return undefined;
  const strings = field
    ? queryJson(field, value).flatMap(({ path, value: text }) => (typeof text === 'string' ? [{ path, text }] : []))
    : longestOf(stringsIn(value).filter(({ text, depth }) => depth <= MAX_DEPTH && text.includes(holding)));
  return strings
    .slice(0, 2 * MOST_STRINGS)
    .map(({ path, text }) => ({ path, text, rewrite: (edited) => new JsonText(json).set(path, edited).text }));
}

/** In the order of the document. */
function longestOf(strings: StringAt[]): StringAt[] {
  const keys = new Set<string>();
  const kept = strings
    .toSorted((a, b) => b.text.length - a.text.length)
    .filter(({ key }, rank) => {
      const known = keys.size;
      return keys.add(typeof key === 'string' ? key : '').size > known || rank < MOST_STRINGS;
    });
  const chosen = new Set(kept.slice(0, 2 * MOST_STRINGS));
  return strings.filter((each) => chosen.has(each));
}
