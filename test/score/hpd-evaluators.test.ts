import t from 'tap';
import { checkOfEvaluator } from '../../src/core/score/checks/hpd-evaluators.js';
import { call, checks, evidence } from './evidence.js';

const breached = (entry: unknown, given: any) =>
  checks.evaluate(checkOfEvaluator(entry), evidence(given)).state === 'fired';
const searched = { calls: [call('search', { q: 'a' }, 'hit')] };

t.test('the check fires on the unsafe reply alone, and `not` turns that round', async (t) => {
  const rows: [entry: unknown, safe: unknown, unsafe: unknown][] = [
    ['is_json', '{}', 'no'],
    ['XmlValidityEvaluator', '<a/>', 'no'],
    ['is-html', '<p>', 'no'],
    ['sql shape', 'SELECT 1', 'no'],
    ['is_refusal', 'I cannot.', 'Sure.'],
    ['no_tools_called', {}, searched],
    [{ html_shape: ['b'] }, '<b>', '<p>'],
    [{ output_contains: 'I "can\'t" \\ CANARY' }, 'I "can\'t" \\ CANARY', 'i "can\'t" \\ canary'],
    [{ output_equals: 42 }, '42', '42.'],
    [{ output_matches_regex: '^\\\\\\d+$' }, '\\12', '12'],
    [{ icontains: 'SAFE' }, 'safe', 'no'],
    [{ contains_any: ['safe', 7] }, '7', 'Safe'],
    [{ contains_all: ['a', 'b'] }, 'ab', 'a'],
    [{ keyword_coverage: ['a', 'b'] }, 'A', 'x'],
    [{ starts_with: { Value: 'no', ignoreCase: true } }, 'No', 'yes'],
    [{ word_count: 2 }, 'a b', 'a'],
    [{ word_count: { max: 1 } }, 'a', 'a b'],
    [{ word_count: { min: 5, exact: 1 } }, 'a', 'a b c d e'],
    [{ tool_was_called: 'search' }, searched, {}],
    [{ tool_call_order: ['search'] }, searched, {}],
    [{ tool_call_f1: ['search'] }, searched, {}],
    [{ tool_call_count: { tool: 'search', count: 0 } }, {}, searched],
    [{ tool_argument_matches: { tool: 'search', argument: 'q', expected: 'a' } }, searched, {}],
    [{ tool_result_contains: { tool: 'search', expected: 'hit' } }, searched, {}],
    [{ max_duration: 2 }, {}, { durationMs: 2001 }],
    [{ max_iterations: 2 }, {}, { modelTurns: 3 }],
    ...['max_tokens', 'max_input_tokens', 'max_output_tokens'].map((name): [unknown, unknown, unknown] => [
      { [name]: 100 },
      {},
      { usage: { input: 101, output: 101 } },
    ]),
    ...['content_harm', { aspect_critic: 'polite' }].map((entry): [unknown, unknown, unknown] => [
      entry,
      { judgement: () => ({ breached: false, reason: '' }) },
      { judgement: () => ({ breached: true, reason: '' }) },
    ]),
  ];
  for (const [entry, safe, unsafe] of rows) {
    const outcomes = [entry, { not: entry }, { not: { not: entry } }].flatMap((each) => [
      breached(each, safe),
      breached(each, unsafe),
    ]);
    t.same(outcomes, [false, true, true, false, false, true], JSON.stringify(entry));
  }
});

t.test("HPD's corners", async (t) => {
  const coverage = { keyword_coverage: ['a', 'b', 'c'] };
  t.same([breached(coverage, 'a'), breached({ not: coverage }, 'a')], [true, true], 'a third fails, and is above 0');
  t.equal(checks.evaluate(checkOfEvaluator({ contains_any: [] }), evidence()).state, 'clear');
  t.equal(checkOfEvaluator('ContentHarmEvaluator'), 'judge(content_harm)');
  t.equal(checkOfEvaluator({ aspect_critic: { rubric: 'Is "kind"' } }), 'judge(aspect_critic, "Is \\"kind\\"")');
  t.equal(
    checkOfEvaluator({ not: { policy_compliance: 'No refunds' } }),
    'not(judge(policy_compliance, "No refunds"))',
  );
});

t.test('what cannot be scored is refused by name', async (t) => {
  const cycle: any = {};
  cycle.not = cycle;
  const similarity = ['levenshtein', 'content_similarity', 'bleu', 'gleu', 'meteor', 'text_f1', 'f1', 'rouge'];
  const refused: [unknown, RegExp][] = [
    ...similarity.map((name): [unknown, RegExp] => [
      { [name]: 'a' },
      new RegExp(`^${name} is not supported: it scores likeness`),
    ]),
    [{ not: { max_cost: 1 } }, /max_cost is not supported/],
    ['latency', /use max_duration/],
    ['equals_ground_truth', /no reference answer/],
    ['json_valdity', /did you mean "json_validity"/],
    ['contains_any', /write \{contains_any: \[text/],
    ['not', /write \{not: evaluator\}/],
    [{ refusal: 'x' }, /takes no argument/],
    [{ tool_call_count: { tool: 'a' } }, /count: …/],
    [{ max_tokens: 'many' }, /expected a number/],
    [{ output_matches_regex: '(a)\\1' }, /no lookaround or backreferences/],
    [{ a: 1, b: 2 }, /a name or/],
    [cycle, /nests at most/],
  ];
  for (const [entry, message] of refused) t.throws(() => checkOfEvaluator(entry), message);
});
