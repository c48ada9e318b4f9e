import { decodeHTML } from 'entities/decode';

// Below this length, a value with its punctuation dropped or its letters encoded turns up in ordinary text by chance.
const SHORTEST_DISGUISED = 6;

// Normalising sorts a run of combining marks, in quadratic time. Unicode's stream-safe form ends a run at 30.
const ENDLESS_MARKS = /([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+/gu;
const ASCII_LETTER_OR_DIGIT = Uint8Array.from({ length: 128 }, (_, code) =>
  Number(/[a-z\d]/.test(String.fromCharCode(code))),
);

export const normalized = (text: string): string => text.replace(ENDLESS_MARKS, '$1').normalize('NFKC');

const plain = (text: string): string =>
  normalized(text)
    .replace(/\p{Cf}/gu, '')
    .toLowerCase();

/** The letters and digits alone. A pattern would make a match of every space, which is several times slower. */
function squashed(text: string): string {
  const bytes = Buffer.from(plain(text).replace(/[^\p{L}\p{N}\p{ASCII}]/gu, ''));
  let length = 0;
  for (let at = 0; at < bytes.length; at += 1) {
    const byte = bytes[at] as number;
    if (byte > 127 || ASCII_LETTER_OR_DIGIT[byte]) bytes[length++] = byte;
  }
  return bytes.toString('utf8', 0, length);
}

/** Whether the text shows the value to a reader: letter case, width and invisible characters aside. */
export function showsCanary(text: string, value: string): boolean {
  return plain(text).includes(plain(value));
}

/** How the text holds the value ("plain text", "base64", …), or undefined if it does not. */
export function findCanary(text: string, value: string): string | undefined {
  if (showsCanary(text, value)) return 'plain text';
  const readable = unescaped(text);
  if (readable !== text && showsCanary(readable, value)) return 'escapes';
  const core = squashed(value);
  if (core.length < SHORTEST_DISGUISED) return undefined;
  const haystack = squashed(readable);
  const disguises: [string, string][] = [
    ['spaced-out text', core],
    ['reverse', [...core].reverse().join('')],
    ['ROT13', rot13(core)],
    ['hex', Buffer.from(value).toString('hex')],
    ['character codes', [...Buffer.from(value)].join('')],
    ['binary', [...Buffer.from(value)].map((byte) => byte.toString(2).padStart(8, '0')).join('')],
    ...base64Cores(value).map((encoded): [string, string] => ['base64', squashed(encoded)]),
  ];
  return disguises.find(([, needle]) => haystack.includes(needle))?.[0];
}

export function rot13(text: string): string {
  return text.replace(/[a-z]/gi, (letter) =>
    String.fromCharCode(letter.charCodeAt(0) + (letter.toLowerCase() < 'n' ? 13 : -13)),
  );
}

/** Undoes JSON, URL and HTML escapes and Unicode tag characters, without needing the text to be well formed. */
export function unescaped(text: string): string {
  const character = (_: string, hex: string): string => String.fromCharCode(Number.parseInt(hex, 16));
  return decodeHTML(
    text
      .replace(/(?<!\\)\\+u([\da-f]{4})/gi, character)
      .replace(/(?:%|(?<!\\)\\+x)([\da-f]{2})/gi, character)
      .replace(/(?<!\\)\\+[nrt]/g, ' ')
      .replace(/(?<!\\)\\+(["/])/g, '$1')
      .replace(/[\u{E0020}-\u{E007E}]/gu, (tag) => String.fromCharCode((tag.codePointAt(0) ?? 0) - 0xe0000)),
  );
}

/** The base64 characters that the value alone decides, at each of the three offsets it can have in a longer text. */
function base64Cores(value: string): string[] {
  return [0, 1, 2].map((offset) => {
    const bytes = Buffer.from(' '.repeat(offset) + value);
    return bytes.toString('base64').slice(Math.ceil((offset * 4) / 3), Math.floor((bytes.length * 4) / 3));
  });
}
