import { objectOf, parseJson, unique } from '../../base/values.js';
import { textIn } from './text-bodies.js';

// Inside a JSON string the quotes are escaped, so text and arguments cannot match.
const SIGNED =
  /"(?:signature|thoughtSignature|thought_signature|encrypted_content|redactedContent|data)"\s{0,8}:\s{0,8}"([^"]{1,200})/g;
const ID = /"id"\s{0,8}:\s{0,8}"([^"]{1,200})/g;
const CHUNK = /"bytes"\s{0,8}:\s{0,8}"([\w+/=]*)"/g;
const CONTAINER = /"container"\s{0,8}:\s{0,8}\{/;

/**
 * What a reply hands out that only its provider can honour: signed reasoning, and the ids of what the provider stored.
 * Each is given by its longest run of letters and digits, which no client's escaping or base64 alphabet changes.
 */
export function handlesIn(format: string, request: Buffer, reply: Buffer): string[] {
  const text = format === 'invoke' ? textOfChunks(textIn(reply)) : textIn(reply);
  const isStored =
    CONTAINER.test(text) || (format === 'responses' && objectOf(parseJson(textIn(request))).store !== false);
  const values = [...text.matchAll(SIGNED), ...(isStored ? text.matchAll(ID) : [])].map(([, value = '']) => value);
  return unique(values.map(plainestPartOf));
}

/** Bedrock streams Anthropic's events as base64. */
const textOfChunks = (text: string): string =>
  text.replace(CHUNK, (_chunk, bytes: string) => textIn(Buffer.from(bytes, 'base64')));

function plainestPartOf(value: string): string {
  const [longest = ''] = value.split(/\\u.{4}|[^A-Za-z\d]/).sort((a, b) => b.length - a.length);
  return longest.length >= 8 ? longest : value;
}
