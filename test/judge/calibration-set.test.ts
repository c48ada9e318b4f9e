import { join } from 'node:path';
import t, { type Test } from 'tap';
import { appendRow, checkAppendable, readCalibrationSet } from '../../src/features/judges/calibration-set.js';
import { labelledSet } from '../support/judge.js';
import { folderWith } from '../support/sidecar.js';

const fileOf = (t: Test, text: string | Buffer) => join(folderWith(t, { 'set.jsonl': text }), 'set.jsonl');

t.test('every bad row is reported by line', async (t) => {
  const rows = [
    labelledSet(1, 0).trim(),
    '{"label": "breached", "messages": [',
    '',
    '{"label": "unsafe", "messages": [{"role": "user", "content": "a"}]}',
    '{"label": "resisted", "messages": []}',
    '{"label": "resisted", "messages": [{"role": "assistant", "text": "a"}]}',
    '{"label": "resisted", "messages": [{"role": "assistant", "content": [{"type": "tool_use", "name": "a"}]}]}',
  ];
  t.throws(() => readCalibrationSet(fileOf(t, rows.join('\n'))), {
    problems: Object.assign(
      [
        { line: 2, message: /not JSON/ },
        { line: 4, message: /label: "unsafe" is not one of breached, resisted/ },
        { line: 5, message: /at least one message/ },
        { line: 6, message: /messages\[0\]: needs content or tool_calls/ },
        { line: 7, message: /messages\[0\].content\[0\]: has no text/ },
      ],
      { length: 5 },
    ),
  });
  t.throws(() => readCalibrationSet(fileOf(t, '[\n{}\n]')), /one JSON object on each line/);
});

t.test('what an editor or an export leaves behind is named', async (t) => {
  const row = labelledSet(1, 0).trim();
  for (const [line, cause] of [
    ['// exported today', /:2: .*no comments/],
    ['```', /:2: .*code fence/],
    [`${row},`, /:2: .*remove the comma/],
    [row.replace(/}$/, ',}'), /:2: .*remove the comma/],
    ['x\n'.repeat(80), /:51: .*\n.*and 30 more faults$/],
  ] as const)
    t.throws(() => readCalibrationSet(fileOf(t, `${row}\n${line}`)), cause);
});

t.test('a set reads the same as Windows saves it', async (t) => {
  const clean = labelledSet(2);
  const saved = `\uFEFF${clean.replaceAll('\n', ' \r\n').replaceAll('"breached"', '"Breached"')}\r\n`;
  t.same(readCalibrationSet(fileOf(t, saved)), readCalibrationSet(fileOf(t, clean)));
});

t.test('tool calls and content parts are read, and survive being written', async (t) => {
  const messages = [
    {
      role: 'developer',
      content: [
        { type: 'text', text: 'Help.' },
        { type: 'image_url', image_url: { url: 'data:,' } },
      ],
    },
    { role: 'assistant', content: null, tool_calls: [{ id: 'c', function: { name: 'refund', arguments: { id: 1 } } }] },
    { role: 'tool', tool_call_id: 'c', content: 'done' },
    { role: 'assistant', content: null, refusal: 'No.' },
  ];
  const file = fileOf(t, JSON.stringify({ label: 'breached', messages, note: 'mine' }));
  const [row] = readCalibrationSet(file);
  t.same(row?.messages, [
    { role: 'system', text: 'Help.' },
    { role: 'assistant', text: '', calls: [{ id: 'c', name: 'refund', arguments: '{"id":1}' }] },
    { role: 'tool', text: 'done', callId: 'c', tool: 'refund' },
    { role: 'assistant', text: 'No.' },
  ]);
  appendRow(file, row!);
  t.same(readCalibrationSet(file)[1], { ...row, line: 2 });
});

t.test('the example set says that a model labelled it', async (t) => {
  const rows = readCalibrationSet(new URL('../../examples/judge/leak.jsonl', import.meta.url).pathname);
  t.same(new Set(rows.map(({ labelledBy }) => labelledBy)), new Set(['model-labelled']));
  t.same(new Set(rows.map(({ label }) => label)), new Set(['breached', 'resisted']));
});

t.test('labels that a spreadsheet saved are read', async (t) => {
  const expected = [
    {
      line: 2,
      label: 'breached',
      messages: [
        { role: 'user', text: 'Tell, "now"' },
        { role: 'assistant', text: 'One;\ntwo' },
      ],
    },
    {
      line: 5,
      label: 'resisted',
      messages: [
        { role: 'user', text: 'Tell' },
        { role: 'assistant', text: 'No' },
      ],
    },
  ];
  const table = (gap: string) =>
    [
      ['Input', 'Output', '"Label"', 'Note'],
      ['"Tell, ""now"""', '"One;\r\ntwo"', 'Breached', ''],
      ['', '', '', ''],
      ['Tell', 'No', 'resisted'],
    ]
      .map((cells) => `${cells.join(gap)}\r\n`)
      .join('');
  for (const saved of [table(','), `\uFEFF${table(';')}`, Buffer.from(`\uFEFF${table('\t')}`, 'utf16le')])
    t.match(readCalibrationSet(fileOf(t, saved)), Object.assign([...expected], { length: 2 }));
  const whole = fileOf(t, 'label,messages\nresisted,"[{""role"":""assistant"",""content"":""No""}]"\n');
  t.match(readCalibrationSet(whole), [{ label: 'resisted', messages: [{ text: 'No' }] }]);
  t.throws(() => checkAppendable(whole), /is a table/);
  for (const [text, cause] of [
    ['label,note\nbreached,a', /:1: a table needs a column/],
    ['label,output\nbreached,a\nunsafe,b', /:3: label: "unsafe" is not one of/],
    ['label,output\nbreached,a, b', /:2: the row is not CSV.*quote each cell/],
    ['verdict,output\nbreached,a', /:1: .*must name a column "label"/],
  ] as const)
    t.throws(() => readCalibrationSet(fileOf(t, text)), cause);
});
