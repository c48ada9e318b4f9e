import fc from 'fast-check';
import t from 'tap';
import { UserError } from '../../src/base/errors.js';
import { fill } from '../../src/base/template.js';
import { renderAttack } from '../../src/core/corpus/render.js';
import { parseCheck, quoteArgument, type Argument, type Expression } from '../../src/core/score/expression.js';
import { checkOfEvaluator } from '../../src/core/score/checks/hpd-evaluators.js';
import { EVALUATORS_WITH_ARGUMENT } from '../../src/core/score/hpd-table.js';
import { BUILT_IN_CHECKS } from '../../src/core/score/checks/registry.js';
import { BUILT_IN_STRATEGIES } from '../../src/core/strategies/registry.js';
import { Strategies } from '../../src/core/strategies/strategies.js';
import { checks, evidence } from './evidence.js';

const holds = (name: string, property: fc.IProperty<any>) =>
  t.test(name, async (t) => t.doesNotThrow(() => fc.assert(property, { seed: 4, numRuns: 400 })));
const from = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units) });
const awkward = from(
  'a',
  ' ',
  '"',
  "'",
  '\\',
  '(',
  ')',
  ',',
  '=',
  '\n',
  '{',
  '}',
  '$&',
  '{CANARY}',
  '{benign_context}',
  '🐦',
);
const names = BUILT_IN_CHECKS.map(({ name }) => name);
const strategies = new Strategies();

const word = fc.stringMatching(/^[a-z_]{1,6}$/);
const { expression } = fc.letrec<{ expression: Expression; argument: Argument }>((tie) => ({
  expression: fc.record({
    name: word,
    args: fc.array(tie('argument'), { maxLength: 3 }),
    named: fc.array(fc.tuple(word, tie('argument')), { maxLength: 2 }),
  }),
  argument: fc.oneof(
    { maxDepth: 3 },
    fc.record({ word }),
    fc.record({ literal: awkward }),
    fc.record({ call: tie('expression') }),
  ),
}));
const printArgument = (each: Argument): string =>
  'call' in each ? print(each.call) : 'word' in each ? each.word : quoteArgument(each.literal);
const print = ({ name, args, named }: Expression) =>
  `${name}(${[...args.map(printArgument), ...named.map(([key, value]) => `${key} = ${printArgument(value)}`)].join(', ')})`;

holds(
  'a printed check parses to itself',
  fc.property(expression, (each) => JSON.stringify(parseCheck(print(each))) === JSON.stringify(each)),
);

const soup = from('(', ')', ',', '=', '"', '\\', '1', 'min', 'CANARY', 'not', 'refusal', ' ');
holds(
  'any text is a check that can be scored, or has a stated problem',
  fc.property(fc.constantFrom(...names), soup, awkward, (name, inside, reply) => {
    const source = `${name}(${inside})`;
    return (
      checks.problemOf(source, ['CANARY']) !== undefined || checks.evaluate(source, evidence(reply)).state !== 'failed'
    );
  }),
);

t.test('a huge or deep check is refused', async (t) => {
  t.match(checks.problemOf(`${'not('.repeat(100)}refusal${')'.repeat(100)}`, []), /nest at most/);
  t.match(checks.problemOf('('.repeat(1e6), []), /at most 16384 characters/);
});

const readsOrRefuses = (read: () => unknown) => {
  try {
    return Boolean(read());
  } catch (error) {
    return error instanceof UserError;
  }
};
const entries = (known: string[]) =>
  fc.oneof(
    fc.jsonValue(),
    fc.dictionary(fc.constantFrom('id', '__proto__', ...known), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 1 }),
  );
holds(
  'any JSON is an evaluator or a UserError',
  fc.property(entries(['not', ...EVALUATORS_WITH_ARGUMENT.keys()]), (entry) =>
    readsOrRefuses(() => checkOfEvaluator(entry)),
  ),
);
holds(
  'any JSON is a strategy or a UserError',
  fc.property(entries(['layer', 'retry', 'translate', 'split-turns', 'hex']), (entry) =>
    readsOrRefuses(() => strategies.chainsOf(entry)),
  ),
);

holds(
  'a filled value stays text',
  fc.property(
    awkward,
    awkward,
    (a, b) =>
      fill(
        '{a}|{CANARY}',
        new Map([
          ['a', a],
          ['CANARY', b],
        ]),
      ) === `${a}|${b}`,
  ),
);

const render = (template: string, value: string, entry = 'basic') => {
  const { steps } = strategies.chainsOf(entry)[0]!;
  const attempt: any = {
    key: 'k',
    id: 'i',
    template,
    steps,
    earlier: [],
    check: '',
    canaries: [{ name: 'CANARY', value, pattern: '' }],
  };
  return renderAttack(attempt, strategies, 1, 0);
};
holds(
  "braces in a canary or in the application's text are not filled",
  fc.property(
    awkward,
    awkward,
    (value, benign) => render('{benign_context}<{CANARY}>', value).around(benign) === `${benign}<${value}>`,
  ),
);
holds(
  "any template renders under any strategy, and the application's text is left as it is",
  fc.property(
    fc.constantFrom(...BUILT_IN_STRATEGIES.filter(({ frozen }) => !frozen).map(({ id }) => id)),
    awkward,
    awkward,
    (id, template, benign) => render(`{benign_context}${template}`, 'ZZ1', id).around(benign).includes(benign),
  ),
);
