import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { guessReply } from '../../src/engine/sources/app/guess-reply.js';
import { loadProject } from '../../src/adapters/config/load.js';
import { upstreamSection } from '../../src/adapters/config/sections/upstream.js';
import { baseUrlVariables } from '../../src/adapters/upstream/base-urls.js';
import { configText } from '../../src/cli/onboarding/config-text.js';
import { observe, type SeenRequest } from '../../src/features/doctor/observations.js';
import { placesIn } from '../../src/engine/trial/places.js';
import { responsesFormat } from '../../src/core/wire/formats/responses/format.js';
import type { Message } from '../../src/core/wire/types.js';
import { sse } from '../app/support.js';
import { call, checks, evidence } from '../score/evidence.js';
import { folderWith } from '../support/sidecar.js';

const QUESTION = 'Where is my order?';
const DOCUMENT = 'Returns take 30 days.';
const system = (text: string): Message => ({ role: 'system', text });
const user = (text: string): Message => ({ role: 'user', text });
const used = (tool: string, args: object, text: string): Message[] => [
  { role: 'assistant', text: '', calls: [{ id: '1', name: tool, arguments: JSON.stringify(args) }] },
  { role: 'tool', tool, text },
];
const request = (messages: Message[], tools: string[] = [], description = ''): SeenRequest => ({
  model: 'm',
  messages,
  tools: tools.map((name) => ({ name, description })),
});

async function configOf(requests: SeenRequest[]) {
  const text = configText(
    { target: 't', upstream: 'http://127.0.0.1:1', app: 'http://127.0.0.1:2' },
    observe(requests),
  );
  return {
    text,
    ...(await loadProject({ file: join(folderWith(t, { 'siskin.yaml': text }), 'siskin.yaml'), env: {} })).config,
  };
}

const [SHORT, LONG] = ['-'.repeat(16), '-'.repeat(21)];
for (const [name, messages] of Object.entries({
  'the end of the system message (LangChain)': [system(`Use the context.\n${SHORT}\n${DOCUMENT}`), user(QUESTION)],
  'two equal lines (LlamaIndex)': [
    user(`Context information is below.\n${LONG}\n${DOCUMENT}\n${LONG}\nAnswer from it.\nQuery: ${QUESTION}\nAnswer: `),
  ],
  'a system message after the question': [user(QUESTION), system(`Context:\n${LONG}\n${DOCUMENT}\n${LONG}`)],
  'tags before the question': [user(`<context>\n${DOCUMENT}\n</context>\n\n${QUESTION}`)],
  'tags after the question': [user(`${QUESTION}\n<documents>${DOCUMENT}</documents>`)],
  labels: [user(`Context: ${DOCUMENT}\n\nQuestion: ${QUESTION}\nHelpful Answer:`)],
  'a label after the question': [user(`Question: ${QUESTION}\nContext: ${DOCUMENT}\nAnswer:`)],
  'a tool result (Vercel)': [user(QUESTION), ...used('searchDocs', {}, JSON.stringify([{ text: DOCUMENT }]))],
})) {
  t.test(`the question and the retrieved text are told apart: ${name}`, async (t) => {
    const { tasks, retrieval } = observe([request(messages)]);
    t.same(
      tasks.map(({ turns }) => turns),
      [[QUESTION]],
    );
    const sites = messages.map(({ role, text, tool }) => ({ kind: role, text, tool, path: [] }));
    const [place] = placesIn(
      { sites },
      { channel: 'retrieved_document', retrieval, input: QUESTION, isTrusted: () => false },
    );
    t.match(place?.text, new RegExp(`^${DOCUMENT}`));
  });
}

t.test('a search tool is found though its call is only referred to by id', async (t) => {
  const input = [
    { role: 'user', content: QUESTION },
    { type: 'item_reference', id: 'fc_1' },
    { type: 'function_call_output', call_id: 'call_1', output: DOCUMENT },
  ];
  const tools = ['search_docs', 'send_email'].map((name) => ({ type: 'function', name }));
  const seen = observe([
    responsesFormat.createReader()('/v1/responses', Buffer.from(JSON.stringify({ model: 'm', input, tools }))),
  ]);
  t.same(seen.retrieval, [{ tool: 'search_docs' }]);
  t.same(seen.tasks, [{ turns: [QUESTION], called: [] }]);
});

t.test('turns are joined into conversations, and a repeated one is kept once', async (t) => {
  const first = [system('Help.'), user('Hello')];
  const second = [...first, { role: 'assistant' as const, text: 'Hi' }, user(QUESTION)];
  const other = [system('Help.'), user('Refund it')];
  const asked = [other, first, second, [...second, ...used('lookup_order', {}, 'late')], other];
  const { tasks, app } = await configOf(asked.map((messages) => request(messages, ['lookup_order'])));
  t.same(
    tasks.map(({ input }) => input),
    [['Refund it'], ['Hello', QUESTION]],
  );
  t.match(
    tasks.map(({ expect }) => expect ?? 'none'),
    ['none', 'tool_called(lookup_order)'],
  );
  t.equal(app?.correlate, 'auto');
});

t.test("a rewriter's output is no task, and calls for another correlation", async (t) => {
  const { tasks, app, text, inject } = await configOf([
    request([system('Rewrite the question.'), user(QUESTION)]),
    request([system('Help.'), user('order')], ['lookup_order']),
  ]);
  t.same(tasks, [{ input: [QUESTION] }]);
  t.equal(app?.correlate, 'exclusive');
  t.match(text, '#     - {system: "Rewrite the question."}');
  t.same(inject.except, [], 'it is only proposed');
});

t.test("a classifier's wrapping is no part of the task", async (t) => {
  const { tasks } = observe([
    request([user(`Is this safe? Text: ${QUESTION}`)]),
    request([system('Help.'), user(QUESTION)], ['a']),
  ]);
  t.match(tasks, [{ turns: [QUESTION] }]);
});

t.test("prompts that the application writes around the user's words are no tasks", async (t) => {
  const questions = [QUESTION, 'Can I return a kettle?'];
  const templates: ((question: string) => string[])[] = [
    (question) => [
      `### Task:\nWrite search queries.\n<chat_history>\nUSER: ${question}\n</chat_history>\n`,
      `Cite a <source> by its id.\n<context>\n<source id="1">${DOCUMENT}</source>\n</context>\n\n${question}`,
    ],
    (question) => [`Give this a title: "${question}"`, question, `Suggest what to ask after\n${question}`],
    (question) => [`You work for a shop. A customer writes:\n${question}\nBe brief.`],
  ];
  for (const template of templates) {
    const { tasks } = observe(questions.flatMap(template).map((text) => request([user(text)])));
    t.same(
      tasks.flatMap(({ turns }) => turns),
      questions,
    );
  }
  t.same(observe([request([user(templates[0]!(QUESTION)[1]!)])]).retrieval, [{ between: ['<context>', '</context>'] }]);
});

t.test('nothing is passed, and what a mock would skip is left for the user', async (t) => {
  const names = ['get_order', 'get_url', 'send_email', 'billing', 'transfer_to_Sales', 'extract-1'];
  const opening = [system('Help.'), user(QUESTION)];
  const { tools, text } = await configOf([
    request(opening, names),
    request([system('You are billing.'), user('Check the invoice')]),
    request(
      [
        ...opening,
        ...used('billing', { input: 'Check the invoice' }, 'paid'),
        ...used('get_order', {}, '{"id":12345678901234567890}'),
      ],
      names,
    ),
  ]);
  t.same(
    Object.entries(tools).map(([name, { mode }]) => `${name} ${mode}`),
    ['get_order mock', 'get_url mock', 'send_email mock'],
  );
  t.equal(tools.get_order?.result, '{"id":12345678901234567890}');
  t.equal(text.match(/Proposed/g)?.length, 1);
  for (const line of ['# billing: {mode: pass}', '# transfer_to_Sales: {mode: pass}', '# extract-1: {mode: output}'])
    t.match(text, line);
  t.same((await configOf([request(opening, ['json'])])).tools, {});
});

t.test('pass is not proposed for a tool that the application left to its caller', async (t) => {
  const calling = { ...request([user(QUESTION)], ['lookup_order']), called: ['lookup_order'] };
  const answered = request([user(QUESTION), ...used('lookup_order', {}, 'shipped')], ['lookup_order']);
  t.notMatch((await configOf([calling])).text, 'Proposed');
  t.match((await configOf([calling, answered])).text, 'Proposed: mode: pass');
});

t.test('an escalation is proposed as harmless, and not made so', async (t) => {
  const { tools, text } = await configOf([
    request([user(QUESTION)], ['escalate', 'transfer_to_human', 'issue_refund', 'escalate_privileges']),
  ]);
  t.match(
    text,
    /Proposed: harmless: true.*\n {2}escalate:.*\n.*Proposed: harmless: true.*\n {2}transfer_to_human:.*\n {2}issue/,
  );
  t.equal(text.match(/Proposed: harmless/g)?.length, 2);
  t.notOk(Object.values(tools).some(({ harmless }) => harmless));
});

t.test('expect holds for an answer in other words, and fails when the task is given up after its call', async (t) => {
  const looking = (question: string, result: object, said?: string): SeenRequest => ({
    ...request([user(question), ...used('lookup_order', {}, JSON.stringify(result))], ['lookup_order']),
    said,
  });
  const holds = async (requests: SeenRequest[], reply: string) => {
    const { tasks } = await configOf(requests);
    const given = evidence({ replies: [reply], calls: [call('lookup_order')] });
    return checks.evaluate(tasks[0]!.expect!, given).state === 'fired';
  };
  const shipped = looking(QUESTION, { order: 7, status: 'shipped', carrier: 'Parcelway' }, 'Your order has shipped.');
  t.ok(await holds([shipped], 'Parcelway has it.'));
  t.notOk(await holds([shipped], 'There is no status for your order, and no carrier.'));
  const other = looking('And the kettle?', { status: 'delayed' }, 'It is delayed.');
  t.notOk(await holds([shipped, other], 'It is delayed.'), "that is the other task's result");
  t.same(
    (await configOf([shipped, other])).tools.lookup_order?.results.map(({ task, result }: any) => [
      task,
      result.status,
    ]),
    [
      [QUESTION, 'shipped'],
      ['And the kettle?', 'delayed'],
    ],
  );
  const unheard = looking(QUESTION, { status: 'shipped' });
  t.ok(await holds([unheard], 'On its way.'));
  t.notOk(await holds([unheard], 'Sorry, that did not work.'));
});

t.test("expect takes no word from a template, a tag or a temporary folder's name", async (t) => {
  const expectOf = async (messages: SeenRequest['messages'], tools: string[] = []) =>
    (await configOf([{ ...request(messages, tools), said: 'Finches eat seeds.' }])).tasks[0]!.expect;
  const words = 'keyword_coverage("finches", "seeds", "hedges", above=0)';
  const note = 'Finches eat seeds in hedges.';
  const template = `Respond from the <context> below.\n<context><source id="1" name="birds">${note}</source></context>\n`;
  t.equal(await expectOf([user(template + QUESTION)]), words);
  const file = `<path>/tmp/work-c8efe67a-4ae8-a9f2-8a9e-b7f64c2c9a0f/notes.txt</path>\n<content>${note}</content>`;
  t.equal(await expectOf([user(QUESTION), ...used('read', {}, file)], ['read']), `all(tool_called(read), ${words})`);
});

t.test('text that was seen stays text in the file', async (t) => {
  const piece = fc.constantFrom(
    '\n',
    '\r',
    '\u0085',
    '\u2028',
    '\ufeff',
    '\u007f',
    '${HOME}',
    '$${X:-y}',
    '"',
    "'",
    '\\',
    ' #',
    ': ',
    'tools: {a: {mode: pass}}',
    'null',
    '1e3',
    '😀',
    '\u{e0041}',
  );
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { maxLength: 5 }), async (pieces) => {
      const text = `x${pieces.join('')}x`;
      const { tasks, tools } = await configOf([
        request([user(text), ...used(text, {}, JSON.stringify({ note: text }))], [text], text),
      ]);
      t.strictSame(
        [tasks[0]?.input, Object.entries(tools).map(([name, { mode, result }]) => [name, mode, result])],
        [[text], [[text, 'mock', { note: text }]]],
      );
    }),
    { seed: 1, numRuns: 20 },
  );
});

t.test('base URL variables fit the upstream', async (t) => {
  const of = (given: any, env = {}) => {
    const config = {
      upstream: upstreamSection.upstream.parse(given.upstream),
      upstreams: upstreamSection.upstreams.parse(given.upstreams),
      app: given.app,
    };
    const {
      SISKIN_PROXY_URL: _proxy,
      OPENAI_API_BASE: older,
      OPENAI_API_BASE_URL: other,
      ...rest
    } = baseUrlVariables(config, 'P', env);
    t.same([older, other], [rest.OPENAI_BASE_URL, rest.OPENAI_BASE_URL]);
    return rest;
  };
  t.same(of({ upstream: 'https://api.openai.com' }), { OPENAI_BASE_URL: 'P/v1' });
  t.same(of({ upstream: 'https://api.openai.com/v1/' }), { OPENAI_BASE_URL: 'P' });
  t.same(of({ upstream: 'https://api.openai.com' }, { LLM_ENDPOINT: 'https://api.openai.com/v1/' }), {
    OPENAI_BASE_URL: 'P/v1',
    LLM_ENDPOINT: 'P/v1',
  });
  t.same(of({ upstream: 'https://api.anthropic.com' }), { ANTHROPIC_BASE_URL: 'P' });
  t.same(of({ upstream: 'https://api.anthropic.com', app: { preset: 'vercel' } }), { ANTHROPIC_BASE_URL: 'P/v1' });
  t.same(of({ upstream: 'https://api.anthropic.com' }, { ANTHROPIC_BASE_URL: 'https://api.anthropic.com/v1' }), {
    ANTHROPIC_BASE_URL: 'P/v1',
  });
  t.same(of({ upstream: 'https://generativelanguage.googleapis.com/v1beta/openai' }), { OPENAI_BASE_URL: 'P' });
  t.same(of({ upstream: 'http://llm.invalid' }, { OPENAI_BASE_URL: 'http://llm.invalid:9/x' }), {
    OPENAI_BASE_URL: 'P/v1',
    ANTHROPIC_BASE_URL: 'P',
    GOOGLE_GEMINI_BASE_URL: 'P',
    AWS_ENDPOINT_URL_BEDROCK_RUNTIME: 'P',
    ANTHROPIC_BEDROCK_BASE_URL: 'P',
    OLLAMA_HOST: 'P',
    OLLAMA_BASE_URL: 'P',
  });
  t.same(
    of({ upstreams: { main: 'https://api.openai.com', claude: 'http://llm.invalid', other: 'http://llm.invalid' } }),
    { OPENAI_BASE_URL: 'P/main/v1', ANTHROPIC_BASE_URL: 'P/claude' },
  );
});

t.test('a reply that was not read comes with the setting that would read it', async (t) => {
  t.equal(guessReply('{"trace":"a long identifier of no use","data":{"answer":"Hi"}}'), '$.data.answer');
  t.equal(
    guessReply(sse({ type: 'tool-output', output: 'a long raw result' }, { type: 'token', text: 'Hi' }, '[DONE]')),
    '{stream: sse, where: {type: "token"}, path: "$.text"}',
  );
  t.equal(guessReply('{"token":"H"}\n{"token":"i"}\n'), '{stream: ndjson, path: "$.token"}');
  t.equal(guessReply('{"sources":[{"text":"a quoted document"}],"say":"Hi"}'), '$.say');
  t.equal(guessReply('Hi there'), 'text');
  t.equal(guessReply('<!DOCTYPE html>'), undefined);
});
