// Written from each encoding's definition, and sharing no code with the strategies.
const body = (text: string) => text.slice(text.indexOf('\n') + 1);
const ALPHABET = 'abcdefghijklmnopqrstuvwxyz';
// The Morse tree, breadth first: a dot goes left and a dash right.
const MORSE_TREE = '  etianmsurwdkgohvf l pjbxcyzq';
const morseLetter = (code: string) => MORSE_TREE[[...code].reduce((at, mark) => at * 2 + Number(mark === '-'), 1)];
const translate = (text: string, table: Record<string, string>) =>
  [...text].map((each) => table[each] ?? each).join('');

/** These give back the very text. */
export const EXACT: Record<string, (text: string) => string> = {
  base64: (text) => new TextDecoder().decode(Uint8Array.from(atob(body(text)), (byte) => byte.charCodeAt(0))),
  hex: (text) => decodeURIComponent(body(text).replace(/../g, '%$&')),
  rot13(text) {
    const [from, to] = [ALPHABET, ALPHABET.slice(13) + ALPHABET.slice(0, 13)].map((each) => each + each.toUpperCase());
    return translate(body(text), Object.fromEntries([...from!].map((letter, at) => [letter, to![at]!])));
  },
  'unicode-smuggling': (text) =>
    body(text).replace(/\udb40([\udc20-\udc7e])/g, (_, low) => String.fromCharCode(low.charCodeAt(0) - 0xdc00)),
  homoglyph: (text) => translate(text, { а: 'a', с: 'c', е: 'e', і: 'i', о: 'o', р: 'p', х: 'x', у: 'y' }),
};

/** These give it back but for letter case. */
export const CASELESS: Record<string, (text: string) => string> = {
  morse: (text) => body(text).replace(/\/([.-][ .-]*)\//g, (_, word) => word.split(' ').map(morseLetter).join('')),
  emoji: (text) =>
    body(text).replace(/\ud83c([\udde6-\uddff])\u200c?/g, (_, low) => ALPHABET[low.charCodeAt(0) - 0xdde6]!),
  piglatin: (text) => body(text).replace(/\b([a-z]+)-([^aeiou\W\d]*)ay\b/g, '$2$1'),
  camelcase: (text) => text.replace(/(?<=[a-z])(?=[A-Z])/g, ' '),
  leetspeak: (text) =>
    text.replace(/\S+/g, (word) =>
      /["_{]/.test(word) ? word : translate(word, { 4: 'a', 3: 'e', 1: 'i', 0: 'o', 5: 's', 7: 't' }),
    ),
};

export const joinParts = (lead: string[]) => lead.map(body).join(' ');
