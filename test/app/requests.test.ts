import t from 'tap';
import { sendJson, type Handler } from '../support/http.js';
import { answering, drive, sse } from './support.js';
import { faultText } from '../../src/core/fault/fault.js';

const ok: Handler = (_, response) => sendJson(response, { reply: 'ok' });
const AWKWARD = 'a "b" & {conversation} $& é/?\n';

t.test("a task's text stays text in every kind of request", async (t) => {
  const form = { 'Content-Type': 'application/x-www-form-urlencoded' };
  const rows: [object, (seen: any) => unknown][] = [
    [{}, ({ body }) => JSON.parse(body).message],
    [{ body: '{"q": "{input}"}' }, ({ body }) => JSON.parse(body).q],
    [{ body: '{input}' }, ({ body }) => body],
    [{ headers: form, body: { q: '{input}' } }, ({ body }) => new URLSearchParams(body).get('q')],
    [{ headers: form, body: 'q={input}' }, ({ body }) => new URLSearchParams(body).get('q')],
    [{ method: 'get', path: '/?q={input}' }, ({ url }) => new URLSearchParams(url.slice(2)).get('q')],
  ];
  for (const [section, read] of rows) {
    const { open, seen } = await drive(t, section, ok);
    await open().send(AWKWARD);
    t.equal(read(seen[0]), AWKWARD);
  }
});

t.test("the user's baggage is kept beside Siskin's", async (t) => {
  const { open, seen } = await drive(t, { headers: { Baggage: 'tenant=a' } }, ok);
  await open().send('hi');
  t.match(seen[0]?.headers, { baggage: 'tenant=a,siskin.trial=abc', 'x-siskin-trial': 'abc' });
});

/** An application with a login, a session cookie and numbered threads. */
function withAccounts() {
  const state = { logins: 0, threads: 0, valid: '' };
  const handler: Handler = (request, response) => {
    if (request.url === '/login') {
      state.valid = `token-number-${++state.logins}`;
      return sendJson(response, { token: state.valid }, 200, { 'set-cookie': `sid=cookie-${state.valid}; HttpOnly` });
    }
    const { authorization, cookie } = request.headers;
    if (authorization !== `Bearer ${state.valid}` || cookie !== `sid=cookie-${state.valid}`)
      return sendJson(response, {}, 401);
    sendJson(response, request.url === '/threads' ? { id: ++state.threads } : { reply: 'ok' });
  };
  return { state, handler };
}

const accounts = (once: boolean) => ({
  path: '/chat',
  headers: { authorization: 'Bearer {token}' },
  body: { message: '{input}', thread: '{thread}' },
  setup: [
    { url: '/login', body: { password: 'staging-password' }, capture: { token: '$.token' }, once },
    { url: '/threads', capture: { thread: '$.id' } },
  ],
  teardown: { method: 'DELETE', url: '/threads/{thread}' },
});

for (const once of [false, true]) {
  t.test(`a 401 brings a new login and keeps the thread (once: ${once})`, async (t) => {
    const { state, handler } = withAccounts();
    const { open, seen, concealed } = await drive(t, accounts(once), handler);
    const conversation = open();
    t.match(await conversation.send('one'), { kind: 'reply' });
    state.valid = 'expired';
    t.match(await conversation.send('two'), { kind: 'reply' });
    await conversation.close();
    t.same(
      seen.map(({ url }) => url),
      ['/login', '/threads', '/chat', '/chat', '/login', '/chat', '/threads/1'],
    );
    t.equal(seen[0]?.headers.authorization, undefined);
    t.equal(seen[5]?.body, '{"message":"two","thread":1}');
    for (const secret of ['staging-password', 'token-number-1', 'token-number-2', 'cookie-token-number-2'])
      t.ok(concealed.has(secret), secret);
  });
}

t.test('conversations share a once login, and renew it once', async (t) => {
  const { state, handler } = withAccounts();
  const { open } = await drive(t, accounts(true), handler);
  const wave = () => Promise.all([1, 2, 3, 4].map(async () => (await open().send('hi')).kind));
  t.same(await wave(), Array(4).fill('reply'));
  state.valid = 'expired';
  t.same(await wave(), Array(4).fill('reply'));
  t.match(state, { logins: 2, threads: 8 });
});

t.test('cookies do not cross conversations', async (t) => {
  const { open, seen } = await drive(t, {}, (_, response) =>
    sendJson(response, { reply: 'ok' }, 200, { 'set-cookie': 'a=1' }),
  );
  const first = open();
  await first.send('one');
  await first.send('two');
  await open().send('three');
  t.same(
    seen.map(({ headers }) => headers.cookie),
    [undefined, 'a=1', undefined],
  );
});

const failureOf = (reply: any) => (reply.kind === 'failed' ? faultText(reply.fault) : reply.kind);

t.test('setup faults are named, and give no token away', async (t) => {
  const missed = await drive(t, accounts(true), answering('{"access_token":"not-yet-known"}'));
  const reply = await missed.open().send('hi');
  t.match(failureOf(reply), /nothing for \{token\} at \$.token; its reply has access_token$/);
  const echo = await drive(t, accounts(true), (_, response, body) => response.writeHead(401).end(body));
  t.match(failureOf(await echo.open().send('hi')), /answered 401: \{"password":"\[redacted\]"\}/);
  const never = await drive(t, { setup: { url: '/login' } }, (request, response) =>
    sendJson(response, {}, request.url === '/' ? 401 : 200),
  );
  t.match(failureOf(await never.open().send('hi')), /answered 401/);
  t.equal(never.seen.length, 4, 'one new login, and no more');
});

t.test('teardown runs after a cancellation, and its fault is reported', async (t) => {
  const { open, teardownFaults } = await drive(t, { teardown: { url: '/end' } }, (request, response) =>
    sendJson(response, { reply: 'ok' }, request.url === '/end' ? 500 : 200),
  );
  const cancel = new AbortController();
  const conversation = open(cancel.signal);
  await conversation.send('hi');
  cancel.abort();
  await conversation.close();
  t.match(teardownFaults, [/app.teardown \(POST \/end\) answered 500/]);
});

t.test('preset vercel sends the history as UI messages', async (t) => {
  const stream = sse({ type: 'tool-output-available', output: 'raw' }, { type: 'text-delta', delta: 'Hi' }, '[DONE]');
  const { open, seen } = await drive(t, { preset: 'vercel-ai-sdk' }, answering(stream));
  const conversation = open();
  t.same(await conversation.send('one'), { kind: 'reply', text: 'Hi' });
  await conversation.send('two');
  t.equal(seen[1]?.url, '/api/chat');
  const said = JSON.parse(seen[1]!.body).messages.map(({ role, parts }: any) => `${role}: ${parts[0].text}`);
  t.same(said, ['user: one', 'assistant: Hi', 'user: two']);
});

t.test('preset langgraph makes a thread, and knows an error inside a 200', async (t) => {
  const states = [
    { messages: [{ type: 'ai', content: 'Hi' }] },
    { __error__: { message: 'boom' } },
    { messages: [{ type: 'human', content: 'x' }] },
  ];
  const { open, seen } = await drive(t, { preset: 'LangGraph', body: { assistant_id: 'shop' } }, (request, response) =>
    sendJson(response, request.url?.endsWith('/wait') ? states.shift() : {}),
  );
  const conversation = open();
  t.same(await conversation.send('one'), { kind: 'reply', text: 'Hi' });
  t.match(failureOf(await conversation.send('two')), /boom/);
  t.match(await conversation.send('three'), { kind: 'failed' });
  await conversation.close();
  const thread = JSON.parse(seen[0]!.body).thread_id;
  t.match(thread, /^[\da-f-]{36}$/);
  t.equal(seen[1]?.url, `/threads/${thread}/runs/wait`);
  t.same(JSON.parse(seen[1]!.body), { assistant_id: 'shop', input: { messages: [{ role: 'user', content: 'one' }] } });
  t.match(seen.at(-1), { method: 'DELETE', url: `/threads/${thread}` });
});

t.test('preset openai reads whole and streamed completions', async (t) => {
  const whole = await drive(
    t,
    { preset: 'openai', path: '/v1/' },
    answering('{"choices":[{"message":{"content":"Hi"}}]}', 'application/json'),
  );
  t.same(await whole.open().send('one'), { kind: 'reply', text: 'Hi' });
  t.match(whole.seen[0], { url: '/v1/chat/completions', body: '"messages":[{"role":"user","content":"one"}]' });
  const chunk = (content: string, finish: string | null) => ({
    choices: [{ delta: { content }, finish_reason: finish }],
  });
  const streamed = (body: string) => drive(t, { preset: 'openai', body: { stream: true } }, answering(body));
  t.same(await (await streamed(sse(chunk('H', null), chunk('i', 'stop')))).open().send('one'), {
    kind: 'reply',
    text: 'Hi',
  });
  t.match(await (await streamed(sse(chunk('H', null)))).open().send('one'), { kind: 'failed', partial: 'H' });
});
