import { isCollection, isMap, isScalar, isSeq, parseDocument, type Scalar } from 'yaml';
import type { JsonPath } from '../../base/json-text.js';
import type { Leaf } from './leaf.js';

// The parser is slow, and the start of a long list shows all its fields.
const LONGEST_READ = 16_384;
const DEEPEST = 32;
const BLOCK_OPENING = /^(?:---\r?\n|- |["']?[\w ./-]{1,64}["']?:(?: |\r?\n))/;
/** A sentence may open with "Note: " too. */
const ONE_LINE = /^[a-z_\d]+: /;
/** How Python prints a dict or a list. Its strings may be written in double quotes, as YAML's may. */
const PYTHON_OPENING = /^[[{]{1,4}'/;
const NEEDS_NO_QUOTES = /^\p{L}[\p{L}\p{N} ,.;()/'?!@_-]*$/u;

/** The strings of a YAML document. Undefined if the text is not one. */
export function yamlLeaves(source: string): Leaf[] | undefined {
  const opening = source.trimStart().slice(0, 80);
  const isPython = PYTHON_OPENING.test(opening);
  if (!isPython && !(source.trim().includes('\n') ? BLOCK_OPENING : ONE_LINE).test(opening)) return undefined;
  const isCut = source.length > LONGEST_READ;
  // Python escapes a quote with a backslash, where YAML doubles it. Both take two characters.
  const read = isPython ? source.slice(0, LONGEST_READ).replaceAll("\\'", "''") : source.slice(0, LONGEST_READ);
  const { contents, errors } = parseDocument(read, { uniqueKeys: false, prettyErrors: false, logLevel: 'silent' });
  const scalars = isCollection(contents) ? scalarsIn(contents, [], false) : [];
  const end = isCut ? (scalars.at(-1)?.from ?? 0) : Infinity;
  const isBroken = errors.some(({ pos }) => pos[0] < end);
  const leaves = scalars.filter(({ from, node }) => from < end && typeof node.value === 'string');
  if (isBroken || !isCollection(contents) || (isPython && leaves.length === 0)) return undefined;
  return leaves
    .filter(({ node }) => !isPython || node.type !== 'PLAIN')
    .map(({ path, node, from, inFlow }) => {
      const to = from + source.slice(from, node.range?.[1]).trimEnd().length;
      const written = (text: string): string =>
        node.type === 'PLAIN' && !inFlow && NEEDS_NO_QUOTES.test(text) ? text : quoted(text);
      const text = String(node.value);
      return {
        path,
        text: isPython && node.type === 'QUOTE_SINGLE' ? text.replaceAll('\\n', '\n') : text,
        rewrite: (edited) => source.slice(0, from) + written(edited) + source.slice(to),
      };
    });
}

/** JSON's strings are YAML's too, but for a few characters that YAML does not let stand as they are. */
const quoted = (text: string): string =>
  JSON.stringify(text).replace(
    /[\x7f-\x9f\u2028\u2029\ufffe\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );

interface Found {
  path: JsonPath;
  node: Scalar;
  from: number;
  inFlow: boolean;
}

function scalarsIn(node: unknown, path: JsonPath, inFlow: boolean): Found[] {
  if (isScalar(node)) return node.range ? [{ path, node, from: node.range[0], inFlow }] : [];
  if (path.length >= DEEPEST) return [];
  if (isSeq(node)) return node.items.flatMap((item, index) => scalarsIn(item, [...path, index], node.flow === true));
  if (!isMap(node)) return [];
  return node.items.flatMap(({ key, value }) =>
    isScalar(key) ? scalarsIn(value, [...path, String(key.value)], node.flow === true) : [],
  );
}
