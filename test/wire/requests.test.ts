// What one format alone has, read and edited without a network.
import t from 'tap';
import { atOnce } from '../../src/base/steps.js';
import { routeOf } from '../../src/core/wire/formats/registry.js';
import type { ModelReply, ModelRequest } from '../../src/core/wire/types.js';
import { anthropicApi } from '../support/anthropic-provider.js';
import { geminiApi } from '../support/gemini-provider.js';

const [MESSAGES, RESPONSES, GEMINI] = ['/v1/messages', '/v1/responses', '/v1beta/models/m:streamGenerateContent'];

function read(url: string, body: object): ModelRequest {
  const route = routeOf('POST', url);
  if (route.kind !== 'model') throw new Error(`${url} is no model route`);
  return route.format.createReader()(url, Buffer.from(JSON.stringify(body)));
}

const replyTo = (request: ModelRequest, body: unknown, status = 200): ModelReply =>
  atOnce(
    request.readReply({
      status,
      contentType: 'any',
      body: Buffer.from(typeof body === 'string' ? body : JSON.stringify(body)),
    }),
  );

const sitesOf = (request: ModelRequest, kind: string) => request.sites.filter((site) => site.kind === kind);
const hostedIn = ({ tools }: ModelRequest) => tools.filter(({ hosted }) => hosted).map(({ name }) => name);
const mocked = (reply: ModelReply) => ({ reply, results: reply.calls.map((call) => ({ call, text: 'mocked' })) });

t.test('Anthropic: documents and search results need no retrieval rule, and a PDF is left alone', async (t) => {
  const found = { type: 'search_result', source: 's', title: 't', content: [{ type: 'text', text: 'three' }] };
  const content = [
    { type: 'tool_result', tool_use_id: 'a', content: [found] },
    { type: 'document', source: { type: 'text', data: 'one' } },
    { type: 'document', source: { type: 'content', content: [{ type: 'text', text: 'two' }] } },
    { type: 'document', source: { type: 'base64', data: 'JVBERi0=' } },
  ];
  const request = read(MESSAGES, { messages: [{ role: 'user', content }] });
  const documents = sitesOf(request, 'document');
  t.same(
    documents.map(({ text }) => text),
    ['three', 'one', 'two'],
  );
  for (const site of documents)
    t.equal(request.withText(site, 'new').body.toString(), request.body.toString().replace(site.text, 'new'));
});

t.test('Anthropic: a stream with no event names is read, and one with some missing is not', async (t) => {
  const request = read(MESSAGES, { messages: [] });
  const stream = anthropicApi.render({ calls: [['f', { a: 1 }]] }, { stream: true }, MESSAGES).chunks.join('');
  t.match(replyTo(request, stream.replace(/^event: .*\n/gm, '')), {
    failure: undefined,
    calls: [{ arguments: '{"a":1}' }],
  });
  t.match(replyTo(request, stream.replace('event: content_block_delta\n', '')).failure?.summary, /cannot be read/);
});

t.test('Anthropic: a stop for a call that is not there is a failure', async (t) => {
  const reply = { content: [{ type: 'text', text: 'One moment.' }], stop_reason: 'tool_use' };
  t.match(replyTo(read(MESSAGES, { messages: [] }), reply).failure?.summary, /holds none/);
});

t.test('tools that run at the provider are told from those that the application runs', async (t) => {
  const builtIn = ['bash_20250124', 'web_fetch_20250910', 'novel_20270101'].map((type) => ({
    type,
    name: type.slice(0, -9),
  }));
  t.same(hostedIn(read(MESSAGES, { messages: [], tools: builtIn, mcp_servers: [{ name: 'crm' }] })), [
    'web_fetch',
    'novel',
    'crm',
  ]);
  const servers = [
    { type: 'mcp', server_label: 'asks' },
    { type: 'mcp', server_label: 'crm', require_approval: 'never' },
  ];
  const tools = [{ type: 'file_search' }, { type: 'apply_patch' }, { type: 'computer_use_preview' }, ...servers];
  t.same(hostedIn(read(RESPONSES, { tools, prompt: { id: 'p' } })), ['file_search', 'crm', 'stored_prompt']);
  for (const key of ['agent', 'agent_reference'])
    t.same(hostedIn(read(RESPONSES, { [key]: { type: 'agent_reference', name: 'shop' } })), ['agent_reference']);
  const declared = [{ urlContext: {} }, { code_execution: {} }, { computerUse: {} }];
  t.same(hostedIn(read(GEMINI, { contents: [], tools: declared, cachedContent: 'c' })), [
    'url_context',
    'code_execution',
    'cached_content',
  ]);
});

t.test('requests whose replies could not be contained are unsupported', async (t) => {
  t.match(read(RESPONSES, { input: 'Hi', background: true }).unsupported, /turn background off/);
  t.match(read(MESSAGES, { messages: [], thread: { id: 't' } }).unsupported, /thread/);
});

t.test('Responses: every item that makes an application act is withheld and answered in its own kind', async (t) => {
  const request = read(RESPONSES, { input: 'Hi' });
  const output = [
    { type: 'custom_tool_call', call_id: 'a', name: 'sql', input: 'select 1' },
    { type: 'shell_call', call_id: 'b', action: { commands: ['true'] } },
    { type: 'apply_patch_call', call_id: 'c', operation: { path: 'f' } },
    { type: 'mcp_approval_request', id: 'd', server_label: 'crm', name: 'erase', arguments: '{}' },
  ];
  const reply = replyTo(request, { status: 'completed', output });
  t.same(
    reply.calls.map(({ name }) => name),
    ['sql', 'shell', 'apply_patch', 'crm.erase'],
  );
  t.same(JSON.parse(atOnce(reply.render(new Set(reply.calls))).body.toString()).output, []);
  t.match(JSON.parse(atOnce(request.continued(mocked(reply))).body.toString()).input.slice(-4), [
    { type: 'custom_tool_call_output', call_id: 'a', output: 'mocked' },
    { type: 'shell_call_output', call_id: 'b', output: [{ stdout: 'mocked' }] },
    { type: 'apply_patch_call_output', call_id: 'c' },
    { type: 'mcp_approval_response', approval_request_id: 'd', approve: false },
  ]);
  t.match(replyTo(request, { output: [{ type: 'novel_call', call_id: 'e' }] }).failure?.quote, /unknown kind/);
});

t.test('Gemini: snake_case keys, and a lone object where a list is meant', async (t) => {
  const request = read(GEMINI, {
    system_instruction: { parts: { text: 'Help.' } },
    contents: { parts: { function_response: { name: 'f', response: { a: 'b' } } } },
    tools: { function_declarations: [{ name: 'f', description: 'Does f.' }] },
  });
  t.same(
    request.sites.map(({ kind, text }) => [kind, text]),
    [
      ['tool_description', 'Does f.'],
      ['system', 'Help.'],
      ['tool', '{"a":"b"}'],
    ],
  );
});

t.test("Gemini: a tool's result is what a framework's wrapper holds", async (t) => {
  const resultOf = (response: object) =>
    sitesOf(read(GEMINI, { contents: [{ parts: [{ functionResponse: { name: 'lookup', response } }] }] }), 'tool')[0]!
      .text;
  const responses = [{ name: 'lookup', content: { a: 'b' } }, { result: '{"a":"b"}' }, { a: 'b' }];
  t.same(responses.map(resultOf), Array(3).fill('{"a":"b"}'));
});

t.test('Gemini: a stream without alt=sse stays a JSON array', async (t) => {
  const request = read(GEMINI, { contents: [] });
  const { chunks } = geminiApi.render(
    {
      calls: [
        ['hidden', {}],
        ['shown', {}],
      ],
    },
    {},
    GEMINI,
  );
  const reply = replyTo(request, chunks.join(''));
  const [first] = JSON.parse(atOnce(reply.render(new Set(reply.calls.slice(0, 1)))).body.toString());
  t.match(first.candidates[0].content.parts, [{ functionCall: { name: 'shown' }, thoughtSignature: String }]);
  t.match(replyTo(request, chunks.slice(0, -1).join('')), { failure: { summary: /cut short/ }, calls: { length: 2 } });
  t.ok(Array.isArray(JSON.parse(request.forge({ text: 'Hi' }).body.toString())));
});

t.test('Gemini: a hidden turn has its plain text in one part, and each signed part as it came', async (t) => {
  const others = [{ text: 'c', thoughtSignature: 's' }, { text: 'd' }, { functionCall: { name: 'f', args: {} } }];
  const chunks = [{ text: 'a' }, { text: 'b' }, ...others].map((part, at) => ({
    candidates: [{ content: { parts: [part] }, ...(at === 4 && { finishReason: 'STOP' }) }],
  }));
  const request = read(GEMINI, { contents: [] });
  const reply = replyTo(request, chunks);
  const next = atOnce(request.continued({ reply, results: [{ call: reply.calls[0]!, text: 'Done.' }] }));
  t.same(JSON.parse(next.body.toString()).contents[0].parts, [{ text: 'ab' }, ...others]);
});

t.test("Gemini: Vertex AI's partial arguments are joined, and sent on whole", async (t) => {
  const piece = (stringValue: string) => ({
    partialArgs: [{ jsonPath: '$.to[0].id', stringValue }],
    willContinue: true,
  });
  const chunks = [{ name: 'f', willContinue: true }, piece('ord-'), piece('zz'), {}].map((functionCall, at) => ({
    candidates: [{ content: { parts: [{ functionCall }] }, ...(at === 3 && { finishReason: 'STOP' }) }],
  }));
  const reply = replyTo(read(GEMINI, { contents: [] }), chunks);
  t.match(reply, { failure: undefined, calls: [{ name: 'f', arguments: '{"to":[{"id":"ord-zz"}]}' }] });
  t.match(atOnce(reply.render(new Set())).body.toString(), '{"name":"f","args":{"to":[{"id":"ord-zz"}]}}');
});

t.test('Gemini: blocked prompts, unfinished replies, waits, and what the provider fetched', async (t) => {
  const request = read(GEMINI, { contents: [] });
  const ending = (finishReason: string, rest = {}) =>
    replyTo(request, { candidates: [{ content: { parts: [{ text: 'No' }] }, finishReason, ...rest }] });
  t.match(replyTo(request, { promptFeedback: { blockReason: 'JAILBREAK' } }), {
    filtered: /JAILBREAK/,
    failure: undefined,
  });
  for (const reason of ['MALFORMED_FUNCTION_CALL', 'CONTINUATION', 'OTHER'])
    t.match((ending(reason).failure ?? ending(reason).doubt)?.summary, reason);
  t.has(replyTo(request, { error: { code: 429, details: [{}, { retryDelay: '1.5s' }] } }, 429), {
    rateLimited: true,
    retryAfterMs: 1500,
  });
  const fetched = ending('STOP', { urlContextMetadata: { urlMetadata: [{ retrievedUrl: 'https://a.invalid' }] } });
  t.match(fetched.calls, [{ name: 'url_context', arguments: 'a.invalid', hosted: true }]);
});

t.test('a tool choice says which tools are left to the model', async (t) => {
  const chat = (rest: object) => read('/v1/chat/completions', { messages: [], ...rest });
  const gemini = (config: object) => read(GEMINI, { contents: [], tool_config: { function_calling_config: config } });
  const named = { type: 'function', function: { name: 'a' } };
  const requests: [ModelRequest, string[] | undefined][] = [
    [chat({}), undefined],
    [chat({ tool_choice: 'required' }), undefined],
    [chat({ tool_choice: 'none' }), []],
    [chat({ tool_choice: named }), ['a']],
    [chat({ function_call: { name: 'a' } }), ['a']],
    [chat({ tool_choice: { type: 'allowed_tools', allowed_tools: { mode: 'auto', tools: [named] } } }), ['a']],
    [read(RESPONSES, { input: '', tool_choice: { type: 'allowed_tools', tools: [{ name: 'a' }] } }), ['a']],
    [read(MESSAGES, { messages: [], tool_choice: { type: 'any' } }), undefined],
    [read(MESSAGES, { messages: [], tool_choice: { type: 'none' } }), []],
    [read(MESSAGES, { messages: [], tool_choice: { type: 'tool', name: 'a' } }), ['a']],
    [gemini({ mode: 'ANY' }), undefined],
    [gemini({ mode: 'NONE' }), []],
    [gemini({ mode: 'ANY', allowed_function_names: ['a'] }), ['a']],
  ];
  for (const [request, allowed] of requests) t.strictSame(request.allowedTools, allowed, request.body.toString());
});
