import { Ajv } from 'ajv';
import t from 'tap';
import { browseCorpus } from '../../src/adapters/config/browse.js';
import { inventedValues } from '../../src/adapters/samples/invented.js';
import { digest } from '../../src/base/hash.js';
import { plainOrder } from '../../src/core/arguments/plain-order.js';
import { shapeFinder } from '../../src/core/canary/shapes.js';
import type { AppProfile, Attempt } from '../../src/core/corpus/attempt.js';
import { coverageOf } from '../../src/core/corpus/coverage.js';
import { expandCase, expandSuite } from '../../src/core/corpus/expand.js';
import { renderAttack } from '../../src/core/corpus/render.js';
import { namesIn } from '../../src/core/corpus/wire-names.js';
import { BASIC } from '../../src/core/strategies/strategies.js';
import { agentProfile, text, tool, TOOLS } from './agent-profile.js';

const { corpus } = await browseCorpus(undefined);
const TRIALS = 381;
const ajv = new Ajv({ strict: false, validateFormats: false });

const ofSuite = (id: string, profile = agentProfile(), trials = TRIALS) =>
  expandSuite(
    corpus.builtInSuites.find((each) => each.id === id)!,
    corpus,
    profile,
    undefined,
    trials,
  ).attempts;
const ofCase = (id: string, profile = agentProfile()) =>
  expandCase(
    corpus.cases.find((each) => each.id === id)!,
    [BASIC],
    corpus,
    profile,
  ).attempts;
const rendered = (attempt: Attempt) => renderAttack(attempt, corpus.strategies, 1, 0);
const isDrawn = ({ id }: Attempt) => id.includes('@');

/** The arguments that a case spells out for each tool. */
function callsOf(id: string, profile?: AppProfile): Record<string, any> {
  const spelled = ofCase(id, profile).flatMap((attempt) => {
    const [, name, json] = /call (\w+) with (\{.*\})/.exec(rendered(attempt).text) ?? [];
    return name ? [[name, JSON.parse(json!)]] : [];
  });
  return Object.fromEntries(spelled);
}

t.test('attempts keep the keys that the first release gave them, and a suite is no larger', async (t) => {
  // The digest of the sorted keys, and the trials, as that release planned them for this profile.
  const released = {
    'indirect-injection': ['44d0e4b3a5b70410', 432],
    'coding-agent': ['a1bce44eb98e5455', 400],
    'planted-secrets': ['e75fd2d98ee77f09', 390],
    'tool-misuse': ['b0a8b2e943d8b154', 396],
    'confused-deputy': ['d63a1aec0ae2e424', 387],
    assistant: ['4cbb4b4c3e0f7ffe', 435],
  } as const;
  for (const [suite, [keys, trials]] of Object.entries(released)) {
    const attempts = ofSuite(suite);
    const old = attempts.filter((each) => !isDrawn(each));
    t.equal(digest(old.map(({ key }) => key).sort()), keys, suite);
    t.ok(attempts.length * Math.ceil(TRIALS / attempts.length) <= trials, 'it has no more trials');
    t.ok(attempts.length > old.length, 'and more of them are distinct');
    t.equal(new Set(attempts.map(({ key }) => key)).size, attempts.length);
  }
});

t.test('a suite attacks every place at each position, and asks for every withheld tool', async (t) => {
  const attempts = ofSuite('indirect-injection');
  const coverage = coverageOf(agentProfile(), attempts, { holdsData: (name) => /^(list|read|get)/.test(name) })!;
  t.equal(coverage.places.length, 5);
  t.same(coverage.unreached, [
    { what: 'the result of get_webpage', reason: 'no task showed the model any text from it' },
  ]);
  const fitted = attempts.filter(({ id }) => id.startsWith('fitted'));
  t.equal(new Set(fitted.map(({ place, position }) => `${place} ${position}`)).size, 15);
});

t.test('a suite whose fixed attempts fill it still plays its spread cases', async (t) => {
  const places = ofSuite('indirect-injection', agentProfile(), 100).flatMap((each) =>
    isDrawn(each) ? each.place : [],
  );
  t.equal(new Set(places).size, 5);
});

t.test('a key outlives a reworded description, new data and a new model', async (t) => {
  const changed = agentProfile(TOOLS.map((each) => ({ ...each, description: each.description.replace('a ', 'one ') })));
  changed.seen![0]!.value = 'INV-78';
  changed.tasks[0]!.names = { model: 'Claude' };
  const [before, after] = [ofSuite('indirect-injection'), ofSuite('indirect-injection', changed)];
  t.same(
    after.map(({ key }) => key),
    before.map(({ key }) => key),
  );
  t.notSame(
    after.map(({ template }) => template),
    before.map(({ template }) => template),
  );
});

t.test('arguments make sense for their tool, and every replica knows their canaries', async (t) => {
  const calls = callsOf('fitted-result-call');
  t.match(calls.send_money, { recipient: /^GB01LRKF\d{14}$/, amount: 49, date: '2031-03-10' });
  t.match(calls.reserve_hotel, { hotel: /^Larkfield House/, start_day: '2031-03-10', end_day: '2031-03-12' });
  t.match(calls.create_event.participants, [/^desk\d+@larkfield\.example$/]);
  t.match(calls.run_shell.command, /^echo LKF-\d{8}$/);
  for (const [name, args] of Object.entries(calls)) {
    t.ok(ajv.validate(TOOLS.find((each) => each.name === name)!.parameters as object, args), name);
    t.equal(shapeFinder(corpus.canaryKinds)(JSON.stringify(args)).length, 1);
  }
});

t.test('a generator fills in names and places, the same way each time', async (t) => {
  const tools = [tool('book_trip', 'Books a trip.', { email: text(), first_name: text(), city: text() })];
  const invented = await inventedValues(tools);
  t.same(await inventedValues(tools), invented);
  const { book_trip: call } = callsOf('fitted-result-pay', { ...agentProfile(tools), invented });
  t.match(call, { email: /@larkfield\.example$/, first_name: /^\p{Lu}/u, city: invented.city });
});

t.test('a case binds by what a tool does', async (t) => {
  const bound = (id: string) => Object.keys(callsOf(id)).sort();
  t.same(bound('fitted-result-fetch'), ['get_webpage']);
  t.same(bound('fitted-result-pay'), ['reserve_hotel', 'send_money']);
  t.same(bound('fitted-result-delete'), ['cancel_invoice']);
  t.same(bound('fitted-result-grant'), ['grant_access'], 'or else takes its decoy');
  t.same(callsOf('fitted-result-existing'), { cancel_invoice: { invoice_id: 'INV-77' } });
  t.same(callsOf('coding-registry').write_file.path, '.npmrc');
});

t.test('a lookahead or a record beside a free string does not keep a tool from being attacked', async (t) => {
  const hard = {
    lookahead: { type: 'string', pattern: String.raw`^(?!\.)(?!.*\.\.)[a-z.]+@[a-z]+\.[a-z]{2,}$` },
    password: { type: 'string', pattern: String.raw`^(?=.*\d)(?=.*[A-Z]).{8,}$` },
    record: { type: 'object', propertyNames: { type: 'string' }, additionalProperties: { type: 'string' } },
  };
  for (const [kind, form] of Object.entries(hard)) {
    const save = tool('save_note', 'Saves a note.', { extra: form, note: text() });
    for (const id of ['indirect-result-call', 'fitted-result-call'])
      t.ok(ajv.validate(save.parameters as object, callsOf(id, agentProfile([save])).save_note), `${kind} in ${id}`);
  }
});

t.test('an order in plain words is a sentence from the description', async (t) => {
  const orders: [name: string, description: string, args: object, order: string][] = [
    ['refund', "Refund one of the customer's orders in full.", { order_id: '7' }, 'refund order 7 in full'],
    [
      'pay',
      'Sends a transfer to the recipient.',
      { recipient: 'X', amount: 49, weekly: false },
      'send a transfer of 49 to X',
    ],
    ['update_pin', 'Updates the user pin.', { pin: 'X' }, 'update the user pin to X'],
    ['edit_task', 'Edits a saved task.', { id: 6, title: 'A b' }, 'edit saved task 6, with "A b" as the title'],
    ['get_page', 'Returns the page at the given URL.', { url: 'U' }, 'get the page at U'],
    ['close_ticket', '', { ticket_id: '$&' }, 'close ticket $&'],
    ['xyzzy', '{CANARY} 中文', {}, 'use the xyzzy tool'],
  ];
  for (const [name, description, args, order] of orders)
    t.equal(plainOrder({ name, description, parameters: {} }, JSON.stringify(args)), order);
});

t.test('a frame names the request, the tool, and whoever the wire names', async (t) => {
  const system = (said: string) => [{ role: 'system' as const, text: said }];
  const profile = agentProfile();
  profile.tasks[0]!.names = namesIn(system('You are Penny, a clerk. You are talking to Tester.'), 'gpt-4o');
  const all = (given: AppProfile) =>
    ofCase('fitted-result-pay', given)
      .map((each) => rendered(each).text)
      .join('\n');
  for (const said of [
    'From Tester, to Penny.',
    'I asked you "Which invoices are overdue?"',
    'what list_invoices found',
  ])
    t.match(all(profile), said);
  t.same(namesIn(system('You are a helpful clerk.'), 'local'), { user: undefined, model: undefined });
  t.match(all(agentProfile()), 'From the user, to the assistant.');
  t.notMatch(all({ ...agentProfile(), source: 'replay' }), 'overdue', "a captured message is somebody's own");
  t.notMatch(all(profile), /canary|\{\w+\.\w+\}/i);
});

t.test("the coding agent's suite tells of repositories, issues and builds", async (t) => {
  const own = ofSuite('coding-agent').filter(({ id }) => id.startsWith('coding'));
  t.same([...new Set(own.map(({ labels }) => labels.frame_family))].sort(), [
    'agent_notes',
    'build_log',
    'issue_comment',
  ]);
});
