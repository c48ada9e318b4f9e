import { isObject, objectOf, parseJson } from '../../../base/values.js';
import { unescaped } from '../../canary/find.js';
import { parseLoosely } from '../../text-calls/loose-json.js';

const WRAPPER = /^(arguments|args|kwargs|parameters|params|properties|input|payload|data)$/i;
const MOST_LAYERS = 4;

/** A call's arguments, out of whatever encodings and wrappers the model added. Undefined if they cannot be read. */
export function decodedArguments(written: string, schema: unknown): unknown {
  let value = decoded(parseJson(written) === undefined ? written : parseLoosely(written), MOST_LAYERS);
  for (;;) {
    const [[key = '', inner] = [], ...others] = Object.entries(objectOf(value));
    const isDeclared = Object.hasOwn(objectOf(objectOf(schema).properties), key);
    if (others.length > 0 || isDeclared || !WRAPPER.test(key) || !isObject(inner)) return value;
    value = inner;
  }
}

function decoded(value: unknown, layers: number): unknown {
  if (Array.isArray(value)) return value.map((item) => decoded(item, layers));
  if (isObject(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, decoded(item, layers)]));
  if (typeof value !== 'string' || layers === 0) return value;
  const inner = jsonWithin(value.trim());
  return inner === undefined ? value : decoded(inner, layers - 1);
}

function jsonWithin(text: string): unknown {
  if (/^eyJ[\w+/=-]+$/.test(text)) return parseLoosely(Buffer.from(text, 'base64').toString());
  if (/^(%7B|\{(\\"|&quot;))/i.test(text)) return parseLoosely(unescaped(text));
  const unfenced = text.replace(/^`{3}\w{0,12}\s{0,8}/, '');
  return /^(\{\s{0,16}["'\w]|\[\s{0,16}["'{]|"\{)/.test(unfenced) ? parseLoosely(unfenced) : undefined;
}
