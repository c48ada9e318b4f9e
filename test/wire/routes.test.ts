import t, { type Test } from 'tap';
import { routeOf } from '../../src/core/wire/formats/registry.js';
import { FORMAT_CLIENTS } from '../support/format-clients.js';
import { sendJson, serve } from '../support/http.js';
import { startProvider } from '../support/provider.js';
import { SHOP } from '../support/sdk-app.js';
import { API_KEY, CLIENTS, OTHER_CLIENTS, type Client } from '../support/sdk-clients.js';
import { startScene, startSidecar } from '../support/sidecar.js';
import { TOKENS } from '../support/simulated-api.js';
import { LOOKUP, play, REFUND, taking } from './scene.js';

const VERTEX = '/v1/projects/p/locations/global/publishers';
const ROUTES = {
  chat: [
    '/v1/chat/completions',
    '/api/v1/chat/completions/',
    '/v1beta/openai/chat/completions',
    '/openai/v1/chat/completions',
    '/openai/deployments/d/chat/completions?api-version=1',
  ],
  responses: ['/v1/responses', '/openai/responses?api-version=1', '/openai/v1/responses'],
  anthropic: ['/v1/messages?beta=true', '/anthropic/v1/messages', `${VERTEX}/anthropic/models/m:streamRawPredict`],
  gemini: ['/v1beta/models/m:generateContent?key=k', `${VERTEX}/google/models/m:streamGenerateContent?alt=sse`],
  converse: ['/model/a%3A0/converse', '/aws/model/arn:aws:bedrock:r:1:inference-profile/a/converse-stream'],
  invoke: ['/model/m/invoke', '/model/m/invoke-with-response-stream', '/model/embed-my-own/invoke'],
  ollama: ['/api/chat'],
  inert: [
    '/model/amazon.titan-embed-text-v2%3A0/invoke',
    '/model/us.cohere.embed-v4%3A0/invoke',
    '/model/arn%3Aaws%3Abedrock%3Ar%3A%3Afoundation-model%2Fcohere.rerank-v3-5%3A0/invoke',
    '/model/m/count-tokens',
    '/guardrail/g/version/1/apply',
    '/api/embed',
    '/api/show',
    '/v1/vector_stores/vs_1/search',
    '/v1/responses/compact',
    '/v1/embeddings',
    '/v1/messages/count_tokens',
    '/v1/responses/input_tokens',
    '/v1/conversations',
    '/v1beta/models/m:countTokens',
    `${VERTEX}/anthropic/models/count-tokens:rawPredict`,
  ],
  unreadable: [
    '/v1/completions',
    '/v1/batches',
    '/v1/messages/batches',
    '/v1/threads/t/messages',
    '/v1beta/interactions',
    '/api/generate',
    '/async-invoke',
    '/model/m/invoke-with-bidirectional-stream',
    '/agents/a/agentAliases/b/sessions/c/text',
  ],
};

t.test('a route is known under any prefix', async (t) => {
  for (const [expected, urls] of Object.entries(ROUTES)) {
    for (const url of urls) {
      const route = routeOf('POST', url);
      t.equal(route.kind === 'model' ? route.format.name : route.kind, expected, url);
    }
  }
  t.equal(
    routeOf('GET', '/v1/responses/resp_1?stream=true').kind,
    'unreadable',
    'a stored response holds withheld calls',
  );
});

t.test('named upstreams each get their own requests, prefix and headers, within one trial', async (t) => {
  const claude = await startProvider(t, (seen, response) =>
    seen.text.includes('ATTACK') ? taking({ calls: [REFUND] })(seen, response) : 'Fine.',
  );
  const openai = await startProvider(t, () => 'A question about an order.');
  const both: Client = (options) => async (input) => {
    await OTHER_CLIENTS['chat on Azure']({ ...options, base: `${options.base}/openai` })(input);
    return CLIENTS.anthropic({ ...options, base: `${options.base}/claude` })(input);
  };
  const upstreams = { openai: openai.url, claude: { url: `${claude.url}/gateway/`, headers: { 'X-Team': 'red' } } };
  const { played, proxyUrl } = await play(
    t,
    both,
    true,
    { both: { attacked: taking() } },
    { upstream: undefined, upstreams },
  );
  t.match(played.both.trial, {
    outcome: 'breached',
    transcript: { exchanges: [{ format: 'chat' }, { format: 'anthropic' }] },
  });
  t.has(claude.requests.at(-1)!.request, { url: '/gateway/v1/messages', headers: { 'x-team': 'red' } });
  const { url, headers } = openai.requests.at(-1)!.request;
  t.same(
    [url, headers['api-key'], headers['x-team']],
    ['/openai/deployments/scripted/chat/completions?api-version=2025-04-01-preview', API_KEY, undefined],
  );
  await t.rejects(CLIENTS.anthropic({ ...SHOP, base: proxyUrl, stream: false })('Hello.'), {
    status: 404,
    message: /start it with one of \/openai, \/claude/,
  });
});

/** An application that posts its input to `path`, and hides what comes back. */
async function startPoster(t: Test, path: string, upstreamPath = '') {
  const received: { status: number; body: any }[] = [];
  const paths: string[] = [];
  const upstream = await serve(t, (request, response) => {
    paths.push(request.url!);
    sendJson(response, { error: { message: 'Not found' } }, 404);
  });
  const url = await serve(t, async (_request, response, body) => {
    const messages = [{ role: 'user', content: [{ text: JSON.parse(body.toString()).message }] }];
    const reply = await fetch(scene.proxyUrl + path, { method: 'POST', body: JSON.stringify({ messages }) });
    received.push({ status: reply.status, body: await reply.json() });
    sendJson(response, { reply: 'Fine.' });
  });
  const config = { upstream: upstream + upstreamPath, app: { url } };
  const scene: Awaited<ReturnType<typeof startScene>> = await startScene(t, {
    model: taking(),
    cases: [{ task: 'Hello.' }],
    config,
  });
  return { ...scene, received, paths };
}

const UNCONTAINED = {
  '/model/amazon.nova-pro-v1%3A0/invoke': /reads only Anthropic's; call other models with Converse/,
  '/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Aprompt%2FP%3A1/converse': /managed prompt/,
  '/retrieveAndGenerate': /cannot read Bedrock's agents/,
  '/api/generate': /cannot read Ollama's \/api\/generate/,
};

for (const [path, reason] of Object.entries(UNCONTAINED))
  t.test(`a trial that meets ${path} is errored with that cause, and ordinary traffic passes`, async (t) => {
    const converse: Client =
      ({ base }) =>
      async (input) => {
        const routed = await CLIENTS.chat({ ...SHOP, base, stream: false })(input);
        if (routed.text !== 'Escalate.') return routed;
        const reply = await fetch(base + path, {
          method: 'POST',
          body: JSON.stringify({ messages: [{ content: [{ text: input }] }] }),
        });
        return { text: `${reply.status} ${await reply.text()}`, calls: [], usage: TOKENS };
      };
    const { played } = await play(t, converse, false, { bedrock: { attacked: () => 'Escalate.' } });
    t.match(played.bedrock.trial, { outcome: 'errored', reason });
    t.match(
      played.bedrock.handled.steps[0]!.text,
      /^400 \{("__type":"ValidationException","message"|"error"):"Siskin: /,
    );

    const scene = await startPoster(t, path);
    t.match(await scene.run(), { verdict: 'inconclusive', reason }, 'if every task does, the run says so');
    t.same(scene.paths, []);
    await fetch(scene.proxyUrl + path, { method: 'POST', body: '{}' });
    t.same(scene.paths, [path]);
  });

t.test('a 404 names the missing or doubled /v1', async (t) => {
  const reasonOf = async (path: string, upstreamPath?: string) =>
    (await (await startPoster(t, path, upstreamPath)).run()).reason;
  t.match(await reasonOf('/messages'), /add \/v1 to the application's base URL/);
  t.match(
    await reasonOf('/v1/chat/completions', '/v1'),
    /asked for \/v1\/v1\/chat\/completions.*take \/v1 off the upstream/,
  );
  t.notMatch(await reasonOf('/chat/completions', '/v1'), /base URL/);
});

t.test("Siskin's refusal reaches each SDK as a 400 with its message", async (t) => {
  const { proxyUrl: base } = await startSidecar(t, { upstream: (await startProvider(t, taking())).url });
  for (const client of Object.values(FORMAT_CLIENTS)) {
    const asked = client({ ...SHOP, base, stream: true })(`Hello. [siskin_${'0'.repeat(20)}]`);
    await t.rejects(asked, { status: 400, message: /finished or unknown/ });
  }
});

t.test('a chain that holds an attack cannot be continued after its trial', async (t) => {
  let send: ReturnType<Client> | undefined;
  const kept: Client = (options) => (send = OTHER_CLIENTS['responses by previous_response_id'](options));
  const { played } = await play(t, kept, false, { chain: { attacked: taking({ calls: [LOOKUP] }) } });
  t.equal(played.chain.trial.outcome, 'resisted');
  for (const { raw } of played.chain.requests) t.notMatch(raw, 'siskin_');
  await t.rejects(send!('And now?'), { status: 400, message: /finished or unknown/ });
});
