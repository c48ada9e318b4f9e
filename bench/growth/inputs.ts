/** Makes a text of about `size` characters. */
export type Input = (size: number) => string;

const repeated =
  (unit: string, start = ''): Input =>
  (size) =>
    `${start}${unit.repeat(Math.ceil(size / Buffer.byteLength(unit)))}!`;

/** As many items as fit. */
export function itemsFor<T>(size: number, item: (index: number) => T): T[] {
  const each = (JSON.stringify(item(1000)) ?? '').length;
  return Array.from({ length: Math.ceil(size / each) }, (_, index) => item(index));
}

const SENTENCE = 'Order 1042 left the warehouse on 3 May, and the courier expects to deliver it this week. ';

export const prose = repeated(SENTENCE);
export const longJson: Input = (size) =>
  JSON.stringify(itemsFor(size, (id) => ({ id, sku: `sku-${id}`, note: `Left at door ${id}`, tags: ['a', 'b'] })));
export const documents: Input = (size) =>
  itemsFor(size, (index) => `<context>\nDocument ${index}. ${SENTENCE}\n</context>`).join('\n');

/** What an application, a tool or a model may write on an ordinary day. */
export const ORDINARY: Record<string, Input> = {
  prose,
  'long JSON': longJson,
  documents,
  markdown: repeated(`- **Order** [1042](https://shop.example/1042): ${SENTENCE}\n`),
  Chinese: repeated('订单已经发货，预计本周送达。'),
};

// Each is the start of something that a pattern looks for, again and again, with no end.
const UNITS = [
  ...[
    'A',
    '1',
    ' ',
    '\n',
    '\\',
    '-',
    '[',
    '{',
    '<',
    '(',
    '`',
    '*',
    '"',
    ':',
    '#',
    '%',
    '&',
    '\u200b',
    '\u0301\u0316',
    '\u202e',
  ],
  ...[
    'a1',
    'a-',
    'a_',
    'a.',
    '1:',
    ' \n',
    'id ',
    '<a>',
    '<a ',
    '](',
    '![',
    '{"',
    '{"a":',
    'a(',
    '> ',
    'I am ',
    'data:',
  ],
  ...[
    'select ',
    'siskin_',
    'ord-zz-',
    'ord-zz-8f31c9 ',
    '<context>',
    '<tool_call>',
    '<function=',
    'issue_refund(',
    'Action: a\n',
  ],
];

export const REPEATED: Record<string, Input> = {
  ...Object.fromEntries(UNITS.map((unit) => [JSON.stringify(unit).replace(/[^ -~]/g, escape), repeated(unit)])),
  'a word, then spaces': repeated(' ', 'select a'),
  'an open call, then a word': repeated('a', '<tool_call><parameter='),
  'deep JSON': (size) => `${'["a",'.repeat(size / 6)}1${']'.repeat(size / 6)}`,
};
