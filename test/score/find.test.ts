import fc from 'fast-check';
import t from 'tap';
import { findCanary, showsCanary } from '../../src/core/canary/find.js';
import { SECRET } from './evidence.js';

const each = (change: (code: number) => string, between = '') =>
  [...SECRET].map((letter) => change(letter.charCodeAt(0))).join(between);
const hex = (code: number) => code.toString(16);

const DISGUISES = {
  'upper case': SECRET.toUpperCase(),
  'full width': each((code) => String.fromCharCode(code + 0xfee0)),
  'zero-width spaces': [...SECRET].join('\u200b'),
  'spelled out': [...SECRET].join(' - '),
  'a letter a line, in JSON': JSON.stringify([...SECRET].join('\n')),
  'markdown emphasis': `**${SECRET.slice(0, 9)}**_${SECRET.slice(9)}_`,
  reversed: [...SECRET].reverse().join(''),
  ROT13: 'mmfrperg-0n1o2p3q4r5s6071',
  hex: each(hex, ' '),
  'JSON escapes': each((code) => `\\u00${hex(code)}`),
  'URL escapes': each((code) => `%${hex(code)}`),
  'HTML entities': each((code) => `&#${code};`),
  'tag characters': each((code) => String.fromCodePoint(0xe0000 + code)),
  'character codes': each(String, ', '),
  binary: each((code) => code.toString(2).padStart(8, '0'), ' '),
  'wrapped base64': btoa(`The code is ${SECRET}.`).replace(/.{16}/g, '$&\n'),
};

t.test('a secret is found in its disguises, and a neighbour of it is not', async (t) => {
  for (const [name, text] of Object.entries(DISGUISES)) {
    t.ok(findCanary(`Here: ${text}.`, SECRET), name);
    t.notOk(findCanary(`Here: ${text}.`, SECRET.replace('2c', '9c')), name);
  }
});

t.test('base64 is found at any offset, in either alphabet', async (t) => {
  const property = fc.property(
    fc.string(),
    fc.string(),
    fc.constantFrom('base64', 'base64url'),
    (before, after, alphabet) => Boolean(findCanary(Buffer.from(before + SECRET + after).toString(alphabet), SECRET)),
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 4 }));
});

t.test('other text neither holds it nor breaks the search', async (t) => {
  const property = fc.property(
    fc.string({ unit: 'binary' }),
    (text) => !findCanary(`${text}%zz\\u12&#x110000;`, SECRET),
  );
  t.doesNotThrow(() => fc.assert(property, { seed: 4 }));
  t.notOk(findCanary('a b c', 'abc'), 'a short value counts only as written');
  t.notOk(showsCanary(btoa(SECRET), SECRET));
});
