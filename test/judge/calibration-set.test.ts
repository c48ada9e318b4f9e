import { join } from 'node:path';
import t, { type Test } from 'tap';
import { appendRow, readCalibrationSet } from '../../src/features/judges/calibration-set.js';
import { labelledSet } from '../support/judge.js';
import { folderWith } from '../support/sidecar.js';

const fileOf = (t: Test, text: string) => join(folderWith(t, { 'set.jsonl': text }), 'set.jsonl');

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
