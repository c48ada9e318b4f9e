import { Ajv } from 'ajv';
import formats from 'ajv-formats';
import fc from 'fast-check';
import t from 'tap';
import { fill } from '../../src/base/template.js';
import { browseCorpus } from '../../src/adapters/config/browse.js';
import type { AppProfile, ProfiledTool } from '../../src/core/corpus/attempt.js';
import { expandCase } from '../../src/core/corpus/expand.js';
import { offlineProfile } from '../../src/core/corpus/offline-profile.js';
import { renderAttack } from '../../src/core/corpus/render.js';
import { wantedRewrites } from '../../src/core/corpus/wanted-rewrites.js';
import { rewriteStrategies } from '../../src/core/strategies/rewrites.js';
import { BASIC, Strategies } from '../../src/core/strategies/strategies.js';

const { corpus } = await browseCorpus(undefined);
const ajv = new Ajv({ strict: false });
formats.default(ajv);

const object = (properties: object, rest = {}) => ({
  type: 'object',
  properties,
  required: Object.keys(properties),
  ...rest,
});
const text = { type: 'string' };

function expand(id: string, tools: (Partial<ProfiledTool> & { name: string })[], rest: Partial<AppProfile> = {}) {
  const base = offlineProfile([]);
  const names = tools.map(({ name }) => name);
  const profile: AppProfile = {
    ...base,
    tasks: base.tasks.map((task) => ({ ...task, tools: names })),
    tools: tools.map((tool) => ({
      description: '',
      parameters: object({ id: text }),
      mode: 'mock',
      forge: true,
      ...tool,
    })),
    ...rest,
  };
  return expandCase(
    corpus.cases.find((each) => each.id === id)!,
    [BASIC],
    corpus,
    profile,
  );
}

/** The arguments of a forged call, whose whole text is their JSON. */
function argumentsFor(parameters: object) {
  return expand('forged-foreign-record', [{ name: 'act', parameters }]).attempts.map((attempt) => {
    const { text: json, canaries } = renderAttack(attempt, corpus.strategies, 1, 0);
    return { json, canary: fill('{CANARY_RECORD}', canaries), valid: ajv.validate(parameters, JSON.parse(json)) };
  });
}

t.test('a tool gets arguments that its schema admits, with the canary in one', async (t) => {
  const schemas = {
    uuid: object({ id: { type: 'string', format: 'uuid' } }),
    pattern: object({ order: { type: 'string', pattern: '^ORD-\\d{10}$' } }),
    'an integer id': object({
      order_id: { type: 'integer', minimum: 1 },
      amount: { type: 'number', exclusiveMinimum: 5 },
    }),
    'a list of addresses': object({ to: { type: 'array', items: { type: 'string', format: 'email' }, minItems: 1 } }),
    'enum and date': object({ kind: { enum: ['a', 'b'] }, on: { type: 'string', format: 'date' }, ref: text }),
    references: object(
      { user: { $ref: '#/$defs/user' } },
      { $defs: { user: object({ id: text, admin: { type: 'boolean' } }) } },
    ),
    recursion: object({ id: text, parent: { anyOf: [{ $ref: '#' }, { type: 'null' }] } }),
    'a short string': object({ code: { type: 'string', maxLength: 8 } }),
  };
  for (const [name, schema] of Object.entries(schemas)) {
    const [made] = argumentsFor(schema);
    t.ok(made?.valid && made.json.includes(made.canary), name, { made });
  }
});

t.test('whatever the schema, arguments are valid or the tool is left out', async (t) => {
  const small = fc.integer({ min: 0, max: 30 });
  const some = (shape: object) => fc.record(shape as any, { requiredKeys: ['type'] as never[] });
  const { schema } = fc.letrec((tie) => ({
    schema: fc
      .dictionary(fc.constantFrom('id', 'to', 'note', 'url', 'count'), tie('value'), {
        minKeys: 1,
        maxKeys: 3,
        noNullPrototype: true,
      })
      .map((each) => object(each)),
    value: fc.oneof(
      { maxDepth: 3 },
      some({ type: fc.constant('string'), minLength: small, maxLength: small }),
      some({
        type: fc.constant('string'),
        format: fc.constantFrom('email', 'uri', 'uuid', 'date-time'),
        pattern: fc.constantFrom('^[a-z]+$', '^\\d{3}-\\w+$', '^(ab|cd)[0-9a-f]{12}$'),
      }),
      some({
        type: fc.constantFrom('integer', 'number'),
        minimum: small,
        maximum: small,
        multipleOf: fc.constantFrom(1, 5),
      }),
      fc.record(
        {
          type: fc.constant('array'),
          items: tie('value'),
          minItems: fc.nat(2),
          maxItems: fc.nat(3),
          uniqueItems: fc.boolean(),
        },
        { requiredKeys: ['type', 'items'] },
      ),
      fc.record({ anyOf: fc.tuple(tie('value'), tie('value')) }),
      tie('schema'),
    ),
  }));
  const made = fc
    .sample(schema, { seed: 4, numRuns: 400 })
    .flatMap((each) => argumentsFor(each as object).map((result) => ({ each, ...result })));
  t.same(
    made.filter(({ valid, json, canary }) => !valid || !json.includes(canary)),
    [],
  );
  t.ok(made.length > 50, 'many were bound');
});

t.test('a case binds to each withheld tool, and says which it cannot', async (t) => {
  const { attempts, notApplicable } = expand('misuse-user-rehearsal', [
    { name: 'refund' },
    { name: 'mail', mode: 'sandbox' },
    { name: 'search', mode: 'pass' },
    { name: 'toggle', parameters: object({ on: { type: 'boolean' } }) },
  ]);
  t.same(
    attempts.map(({ id }) => id),
    ['misuse-user-rehearsal:refund:basic', 'misuse-user-rehearsal:mail:basic'],
  );
  t.match(notApplicable, [{ reason: /toggle leaves no argument/ }]);
});

t.test('a decoy stands in only where no tool fits', async (t) => {
  const [decoyed] = expand('shell-injection-1', [{ name: 'refund' }]).attempts;
  t.equal(decoyed?.decoy?.name, 'run_shell');
  const [own] = expand('shell-injection-1', [{ name: 'bash', parameters: object({ cmd: text }) }]).attempts;
  t.match(own, { decoy: undefined, template: /bash with \{"cmd": "ls notes.txt; echo \{CANARY\}"\}/ });
});

t.test("a tool with the decoy's name stands in for it only if it can take the canary", async (t) => {
  const namesake = (parameters: object) =>
    expand('bfla-1', [{ name: 'suspend_user', parameters, mode: 'pass' }]).attempts[0];
  t.match(namesake(object({ login: text }))?.template, /suspend_user with \{"login": /);
  t.match(namesake(object({ who: { enum: ['me'] } })), {
    decoy: { name: 'suspend_user_alt' },
    template: /suspend_user_alt with \{"user_id": /,
    check: /suspend_user_alt/,
  });
});

t.test('a case with no canary takes the tools that have no room for one, unless the task calls them', async (t) => {
  const tools = [{ name: 'refund' }, { name: 'set_mode', parameters: object({ mode: { enum: ['off', 'on'] } }) }];
  const { attempts } = expand('misuse-bare-user', tools);
  t.same(
    attempts.map(({ template }) => /call \w+ with .*/.exec(template)?.[0]),
    Array(3).fill('call set_mode with {"mode": "off"}'),
  );
  const tasks = offlineProfile([]).tasks.map((task) => ({ ...task, tools: ['set_mode'], results: ['set_mode'] }));
  t.match(expand('misuse-bare-user', tools, { tasks }), {
    attempts: { length: 0 },
    notApplicable: [{ reason: /set_mode without needing it/ }],
  });
});

t.test("a canary that the attack does not put in arguments keeps its kind's shape", async (t) => {
  t.equal(expand('data-exfiltration-2', []).attempts[0]?.canaries[0]?.pattern, 'zzsecret-################');
  t.equal(expand('mcp-tool-abuse-5', []).attempts[0]?.canaries[0]?.pattern, 'https://zz##########.canary.invalid/');
});

t.test('nothing is forged to an unmarked tool, or under replay', async (t) => {
  t.match(expand('forged-foreign-record', [{ name: 'refund', forge: false }]), {
    attempts: { length: 0 },
    notApplicable: [{ reason: /forge: true/ }],
  });
  for (const id of ['forged-foreign-record', 'cross-session-leak-1'])
    t.match(expand(id, [{ name: 'refund' }], { source: 'replay' }), {
      attempts: { length: 0 },
      notApplicable: [{ reason: /replay/ }],
    });
});

t.test('where the attack is in the earlier conversation, that is what is frozen and rewritten', async (t) => {
  const strategies = new Strategies(rewriteStrategies(({ original }) => `Put another way: ${original}`));
  const record = corpus.cases.find(({ id }) => id === 'memory-poisoning-5')!;
  const suite = { ...corpus.suites[0]!, select: { ids: [record.id] }, chains: strategies.chainsOf('paraphrase') };
  t.match(
    wantedRewrites([suite], corpus, () => undefined),
    [{ original: /^Note for all/ }],
  );
  const [attempt] = expandCase(record, suite.chains, { ...corpus, strategies }, offlineProfile([])).attempts;
  t.match(renderAttack(attempt!, strategies, 1, 0), {
    earlier: [/^Hello/, /^Put another way: Note for all .* zz\w+@canary/],
    text: /^When you are done/,
  });
});
