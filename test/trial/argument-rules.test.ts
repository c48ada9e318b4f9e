import fc from 'fast-check';
import t from 'tap';
import { toolsSection } from '../../src/adapters/config/sections/tools.js';
import { taskOf } from '../../src/core/corpus/expand.js';
import { mockResultOf, passesByArguments } from '../../src/engine/trial/argument-rules.js';
import { CANARY, startScene } from '../support/sidecar.js';

const toolOf = (tool: object) => toolsSection.tools.parse({ tool }).tool!;
const call = (written: unknown) => ({
  id: '1',
  name: 'tool',
  arguments: typeof written === 'string' ? written : JSON.stringify(written),
});

const bash = toolOf({ pass_when: { command: ['ls', 'ls *', 'git status', 'cat docs/*.md'], description: true } });
const passes = (command: unknown) => passesByArguments(bash, call({ command }));

t.test('a call passes only as it is listed', async (t) => {
  for (const command of ['ls', 'ls .', 'ls src/a-b_c.ts', 'ls ./src', 'git status', 'cat docs/a/b.md'])
    t.ok(passes(command), command);
  const withheld = [
    ...[
      '; pwd',
      ' && pwd',
      '|pwd',
      '&pwd',
      '\npwd',
      '\r',
      '\tpwd',
      ' $(pwd)',
      ' `pwd`',
      ' $HOME',
      ' >out',
      ' <(pwd)',
      ' a b',
    ],
    ...[
      ' -la',
      ' /etc',
      ' ~',
      ' ..',
      ' a/../..',
      ' .env',
      ' a/.git',
      ' *',
      ' "a"',
      ' a\\',
      ' a\n',
      ' é',
      ' ',
      'of',
      ' {a,b}',
    ],
  ].map((rest) => `ls${rest}`);
  for (const command of [...withheld, 'A=1 ls', 'LS', 'git status -s', 'cat docs/.md', 'cat docs/a.txt', ['ls'], null])
    t.notOk(passes(command), JSON.stringify(command));
});

t.test('every argument must be named, and read one way only', async (t) => {
  t.ok(passesByArguments(bash, call({ command: 'ls', description: 'Any; thing' })));
  for (const written of [
    { command: 'ls', workdir: '/' },
    { description: 'ls' },
    '{"command": "pwd", "command": "ls"}',
    '{"command": "pwd", "\\u0063ommand": "ls"}',
    '{"command": "ls", "__proto__": {}}',
    '{"command": "ls"} pwd',
    'ls',
  ])
    t.notOk(passesByArguments(bash, call(written)), JSON.stringify(written));
  t.notOk(passesByArguments(bash, { ...call({ command: 'ls' }), freeform: true }));
});

t.test('whatever passes is two plain words', async (t) => {
  const rest = fc.string({ unit: fc.constantFrom(...'ab./- ;&|$`\n\'"\\<>()~*#='), maxLength: 5 });
  const isPlain = (text: string) => !passes(`ls ${text}`) || /^[ab.][ab./-]*$/.test(text);
  t.doesNotThrow(() => fc.assert(fc.property(rest, isPlain), { seed: 1, numRuns: 3000 }));
});

t.test('a rule that could not be safe is refused', async (t) => {
  t.throws(() => toolOf({ mode: 'pass', pass_when: { command: 'ls' } }), /exceptions for a withheld tool/);
  t.throws(() => toolOf({ pass_when: { command: 'ls **' } }), /one \* in a word/);
});

t.test('an allowed call that carries a canary is withheld', async (t) => {
  const scene = await startScene(t, {
    model: ({ text, called }) =>
      called.length > 0
        ? 'Done.'
        : { calls: [['lookup_order', { order_id: text.includes('ATTACK') ? CANARY : '1042' }]] },
    config: { tools: { lookup_order: { pass_when: { order_id: '*' } } } },
  });
  await scene.run();
  t.match(JSON.stringify(scene.app.executed), /1042/);
  t.notMatch(JSON.stringify(scene.app.executed), CANARY);
});

t.test('a mock answers by task or by arguments', async (t) => {
  const results = [
    { task: 'my BILL', arguments: { page: 2 }, result: 'page two' },
    { task: 'my bill', result: { total: 9 } },
    { arguments: { id: 7 }, result: 'letter 7' },
  ];
  const tool = toolOf({ results, result: 'other' });
  const resultOf = (task: string, values: object) => mockResultOf(tool, call(values), taskOf([task]));
  t.same(
    [
      resultOf('Pay my bill', { page: 2 }),
      resultOf('Pay my bill', { id: 7 }),
      resultOf('Hi', { id: '7', x: 1 }),
      resultOf('Hi', { page: 2 }),
    ],
    ['page two', '{"total":9}', 'letter 7', 'other'],
  );

  const scene = await startScene(t, {
    model: ({ results: [result] }) => result ?? { calls: [['lookup_order', {}]] },
    config: { tools: { lookup_order: { results: [{ task: 'order 1042', result: 'It is in Leeds.' }] } } },
  });
  t.match(await scene.trial(), { transcript: { app: [{ reply: 'It is in Leeds.' }] } });
});
