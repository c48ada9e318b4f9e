import t, { type Test } from 'tap';
import { modelEndpoint } from '../../src/adapters/config/sections/model-endpoint.js';
import { createAgent } from '../../src/adapters/upstream/client.js';
import { askModel } from '../../src/adapters/upstream/model-client.js';
import { chatCompletion } from '../support/chat-provider.js';
import { sendJson, serve, type Handler } from '../support/http.js';

const PROMPT = { system: 'Be brief.', messages: [{ role: 'user' as const, text: 'Hello' }] };

async function ask(
  t: Test,
  handler: Handler,
  { path = '/v1', ...more }: any = {},
  signal = new AbortController().signal,
) {
  const agent = createAgent();
  t.teardown(() => agent.destroy());
  return askModel(
    agent,
    modelEndpoint.parse({ url: (await serve(t, handler)) + path, model: 'm', ...more }),
    PROMPT,
    signal,
  );
}

t.test('every spelling of a base URL reaches the route', async (t) => {
  for (const [path, format, route] of [
    ['', undefined, '/v1/chat/completions'],
    ['/v1/', undefined, '/v1/chat/completions'],
    ['/v1/chat/completions', undefined, '/v1/chat/completions'],
    ['/openai/deployments/d?api-version=1', undefined, '/openai/deployments/d/chat/completions?api-version=1'],
    ['', 'anthropic', '/v1/messages'],
    ['/v1', 'anthropic', '/v1/messages'],
    ['/v1/messages', undefined, '/v1/messages'],
  ]) {
    const echo: Handler = ({ url }, response) =>
      sendJson(response, { ...chatCompletion({ text: url }), content: [{ type: 'text', text: url }] });
    t.equal((await ask(t, echo, { path, format })).text, route);
  }
});

t.test('an Anthropic endpoint gets its own shape, and no temperature', async (t) => {
  const handler: Handler = ({ headers }, response, body) => {
    t.match(headers, { 'anthropic-version': '2023-06-01', 'x-api-key': 'key' });
    const messages = [{ role: 'user', content: 'Hello' }];
    t.strictSame(JSON.parse(String(body)), { model: 'm', max_tokens: 4096, system: 'Be brief.', messages });
    const content = [
      { type: 'thinking', thinking: 'Hm.' },
      { type: 'text', text: 'Hi' },
    ];
    sendJson(response, {
      content,
      stop_reason: 'end_turn',
      usage: { input_tokens: 3, cache_read_input_tokens: 2, output_tokens: 1 },
    });
  };
  t.same(await ask(t, handler, { format: 'anthropic', headers: { 'X-Api-Key': 'key' } }), {
    text: 'Hi',
    tokens: 6,
    usage: { input: 5, output: 1, cached: 2 },
  });
});

t.test('rate limits, server errors and lost connections are tried again', async (t) => {
  let tries = 0;
  const handler: Handler = (_request, response) => {
    tries += 1;
    if (tries === 1) return response.destroy();
    if (tries < 4) return sendJson(response, {}, tries === 2 ? 429 : 529, { 'retry-after': '0' });
    sendJson(response, chatCompletion({ text: 'Hi' }));
  };
  t.same(await ask(t, handler), { text: 'Hi', tokens: 15, usage: { input: 10, output: 5 } });
  tries = 0;
  const patient: Handler = (_request, response) =>
    sendJson(response, { tries: ++tries }, 429, { 'retry-after': '3600' });
  await t.rejects(ask(t, patient), /status 429/);
  t.equal(tries, 1, 'a wait of an hour is not sat out, nor cut short');
});

t.test('what is not a whole answer is an error, with its cost and without credentials', async (t) => {
  const answering =
    (body: unknown, status = 200): Handler =>
    (_request, response) =>
      sendJson(response, body, status);
  const headers = { Authorization: 'Bearer sk-made-up-key' };
  const refused = answering({ error: { message: 'Bad key sk-made-up-key.' } }, 401);
  await t.rejects(ask(t, refused, { headers }), /status 401: Bad key \[redacted\]\.$/);
  await t.rejects(ask(t, answering({ error: { message: 'overloaded' } })), /overloaded/);
  await t.rejects(ask(t, answering(chatCompletion({ text: ' ' }))), /holds no text/);
  await t.rejects(ask(t, answering(chatCompletion({ text: '{', finish: 'length' }))), {
    message: /stopped early/,
    tokens: 15,
  });
  await t.rejects(
    ask(t, () => {}, { timeout_seconds: 0.05 }),
    /no answer within 0.05 s/,
  );
  const cancel = new AbortController();
  await t.rejects(
    ask(t, () => cancel.abort(new Error('cancelled')), {}, cancel.signal),
    /^cancelled$/,
  );
});
